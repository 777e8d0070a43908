import { waysAround } from "../../../presenter/comparison.ts";
import type { Conflict, Resolution } from "../../../session/index.ts";
import { counted, visibly } from "../../../util/format.ts";
import { opening, readable } from "../../../util/text.ts";
import type { Chat } from "../chats/chat.ts";
import { chooseAmong, confirm, whileShowing } from "../dialogs.ts";
import type { Ui } from "./ui.ts";

const NAMED_CONFLICTS = 8;
const TITLE_LENGTH = 40;

const named = ({ title }: Chat): string => `"${opening(title, TITLE_LENGTH)}"`;

export async function newInWorktree({ chats, views, sessions }: Ui): Promise<void> {
  const making = chats.start((newSeat) => sessions.createInWorktree(newSeat()));
  await views.reveal(await whileShowing("Copying your files to a worktree", making));
}

async function onConflicts(conflicts: Conflict[], others: number): Promise<Resolution | undefined> {
  const lines = conflicts.slice(0, NAMED_CONFLICTS).map(({ name, why }) => `${visibly(readable(name))}: ${why}.`);
  const more = conflicts.length > NAMED_CONFLICTS ? [`And ${conflicts.length - NAMED_CONFLICTS} more.`] : [];
  const isMarkable = conflicts.some((conflict) => conflict.isMarkable);
  const options = new Map<string, Resolution>([
    [others > 0 ? `Apply only the other ${others}` : "List them in the chat", "leave"],
    ...(isMarkable ? [["Apply with conflict markers", "mark"] as const] : []),
    ["Keep my versions", "keepMine"],
  ]);
  const advice = `Nothing of yours is overwritten.${isMarkable ? " Markers put both versions in the file." : ""} Keeping yours drops the worktree's changes to these files.`;
  const question = `${counted(conflicts.length, "file conflicts", "files conflict")} with your folder.`;
  return options.get(
    (await chooseAmong(question, [...lines, ...more, "", advice].join("\n"), [...options.keys()])) ?? "",
  );
}

/** True: the worktree holds nothing more. */
export const bringHome = ({ session }: Chat): Thenable<boolean> =>
  whileShowing("Applying the worktree", session.applyWorktree(onConflicts));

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

/**
 * Before a conversation is closed. A worktree that holds nothing goes unasked, unless it is a way, which the comparison
 * can open again. False: the user called it off.
 */
export async function tidyWorktree({ chat, sessions }: Ui): Promise<boolean> {
  const { log, services } = chat.session;
  const { worktree } = services.workspace;
  if (!log.writable || !worktree) return true;
  let isDismissed = false;
  const mayLose = async (loss: string): Promise<boolean> => {
    const detail = `${visibly(readable(loss))} If you leave it, History has the conversation and its worktree.`;
    const chosen = await chooseAmong(`Remove the worktree of ${named(chat)} too?`, detail, ["Leave it", "Remove it"]);
    isDismissed = chosen === undefined;
    return chosen === "Remove it";
  };
  const isEmptyWay = waysAround(log) !== undefined && !(await worktree.loss());
  if (!isEmptyWay || (await mayLose("It is one of several ways."))) await sessions.removeWorktree(chat.id, mayLose);
  return !isDismissed;
}
