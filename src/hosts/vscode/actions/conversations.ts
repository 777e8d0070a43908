import * as vscode from "vscode";
import { LEDGER_FORMATS } from "../../../session/index.ts";
import { opening } from "../../../util/text.ts";
import { confirm, saveAs, whileShowing } from "../dialogs.ts";
import type { Ui } from "./ui.ts";
import { mayDiscard, tidyWorktree } from "./worktrees.ts";

export const newConversation = async ({ chats, views }: Ui): Promise<void> => views.reveal(await chats.create());

export const openConversation = async ({ chats, views }: Ui, id: string): Promise<void> =>
  views.reveal(await chats.open(id));

export async function branch({ chats, views, sessions }: Ui, id: string): Promise<void> {
  const branching = chats.start((newSeat) => sessions.branch(id, newSeat()));
  await views.reveal(await whileShowing("Branching the conversation", branching));
}

export async function close(ui: Ui): Promise<void> {
  const { chat, chats } = ui;
  const detail = "Closing stops it and its commands. You can open it again from History, and continue.";
  if (chat.isBusy && !(await confirm(`"${opening(chat.title, 40)}" is still working.`, detail, "Stop and close")))
    return;
  await chat.session.stop();
  const goesOn = await tidyWorktree(ui).finally(() => chats.reopen(chat));
  if (goesOn) await chats.close(await chats.reopen(chat));
}

export async function rename({ sessions }: Ui, id: string, present: string | undefined): Promise<void> {
  const title = await vscode.window.showInputBox({ title: "Rename the conversation", value: present });
  if (title?.trim()) await sessions.rename(id, title.trim());
}

export async function remove(ui: Ui, id: string, title: string): Promise<void> {
  if (
    !(await confirm(
      `Delete "${title}"?`,
      "Its messages, images and saved file versions are deleted for good. What it cost stays in Spending.",
      "Delete",
    ))
  )
    return;
  const chat = await ui.chats.open(id).catch(() => undefined);
  if (chat) {
    const isRemoved = await ui.sessions.removeWorktree(id, mayDiscard(chat)).finally(() => ui.chats.reopen(chat));
    if (!isRemoved) return;
    await ui.chats.close(await ui.chats.reopen(chat));
  }
  await ui.sessions.delete(id);
  ui.spending.refresh();
}

export async function exportMarkdown(ui: Ui, id: string): Promise<void> {
  await saveAs(ui.editor.workspace.paths.cwd, "conversation.md", await ui.sessions.asMarkdown(id));
}

export function exportLedger({ editor, chat }: Ui, format: keyof typeof LEDGER_FORMATS): Promise<void> {
  return saveAs(
    editor.workspace.paths.cwd,
    `simmer-requests.${format}`,
    LEDGER_FORMATS[format](chat.presenter.ledger.entries),
  );
}
