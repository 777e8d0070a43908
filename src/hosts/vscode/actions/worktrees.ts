import * as vscode from "vscode";
import type { Conflict } from "../../../session/index.ts";
import { counted, visibly } from "../../../util/format.ts";
import { opening, readable } from "../../../util/text.ts";
import type { Chat } from "../chats/chat.ts";
import { chooseAmong, confirm, reporting, whileShowing } from "../dialogs.ts";
import type { Ui } from "./ui.ts";

const NAMED_CONFLICTS = 8;
const TITLE_LENGTH = 40;

const named = ({ title }: Chat): string => `"${opening(title, TITLE_LENGTH)}"`;

export async function newInWorktree({ chats, views, sessions }: Ui): Promise<void> {
  const making = chats.start((newSeat) => sessions.createInWorktree(newSeat()));
  await views.reveal(await whileShowing("Copying your files to a worktree", making));
}

async function onConflicts(conflicts: Conflict[], others: number): Promise<"leave" | "mark" | undefined> {
  const lines = conflicts.slice(0, NAMED_CONFLICTS).map(({ name, why }) => `${visibly(readable(name))}: ${why}.`);
  const more = conflicts.length > NAMED_CONFLICTS ? [`And ${conflicts.length - NAMED_CONFLICTS} more.`] : [];
  const [mark, leave] = [
    "Apply with conflict markers",
    others > 0 ? `Apply only the other ${others}` : "List them in the chat",
  ];
  const isMarkable = conflicts.some((conflict) => conflict.isMarkable);
  const chosen = await chooseAmong(
    `${counted(conflicts.length, "file conflicts", "files conflict")} with your folder.`,
    [
      ...lines,
      ...more,
      "",
      `Nothing of yours is overwritten.${isMarkable ? " Markers put both versions in the file." : ""}`,
    ].join("\n"),
    isMarkable ? [leave, mark] : [leave],
  );
  if (chosen === undefined) return undefined;
  return chosen === mark ? "mark" : "leave";
}

/** True: the worktree holds nothing more. */
export const bringHome = ({ session }: Chat): Thenable<boolean> =>
  whileShowing("Applying the worktree", session.applyWorktree(onConflicts));

export async function apply(ui: Ui): Promise<void> {
  if (!(await bringHome(ui.chat))) return;
  const remove = "Remove the worktree";
  void vscode.window
    .showInformationMessage("Applied. You can go on in the worktree, or remove it and go on in your folder.", remove)
    .then((chosen) => chosen && reporting(() => removeWorktree(ui)));
}

export const mayDiscard =
  (chat: Chat) =>
  (loss: string): Promise<boolean> =>
    confirm(`Remove the worktree of ${named(chat)}?`, `${visibly(readable(loss))} That is lost for good.`, "Remove");

/** The conversation goes on in the user's folder. */
export async function removeWorktree({ chat, chats, sessions }: Ui): Promise<Chat> {
  if (!chat.glance.isInWorktree) throw new Error("This conversation has no worktree.");
  const detail = "Removing its worktree stops it and its commands.";
  if (chat.isBusy && !(await confirm(`${named(chat)} is still working.`, detail, "Stop it"))) return chat;
  await sessions.removeWorktree(chat.id, mayDiscard(chat)).finally(() => chats.reopen(chat));
  return chats.reopen(chat);
}

/** Before a conversation is closed. A worktree that holds nothing goes unasked. False: the user called it off. */
export async function tidyWorktree({ chat, sessions }: Ui): Promise<boolean> {
  if (!chat.session.log.writable) return true;
  let isDismissed = false;
  await sessions.removeWorktree(chat.id, async (loss) => {
    const detail = `${visibly(readable(loss))} If you keep it, History has the conversation and its worktree.`;
    const chosen = await chooseAmong(`Keep the worktree of ${named(chat)}?`, detail, ["Keep it", "Remove it"]);
    isDismissed = chosen === undefined;
    return chosen === "Remove it";
  });
  return !isDismissed;
}
