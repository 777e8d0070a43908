import * as vscode from "vscode";
import { asMarkdown } from "../../../log/as-text.ts";
import { LEDGER_FORMATS } from "../../../cache/export.ts";
import type { Conversation } from "../../../log/conversation.ts";
import type { App } from "../app.ts";
import { confirm, saveAs } from "../dialogs.ts";

async function leaveFor(app: App, get: () => Promise<Conversation>): Promise<void> {
  const { agent } = app.session;
  const isBusy = agent.activity !== undefined || agent.engine.jobs.running.length > 0;
  if (
    isBusy &&
    !(await confirm(
      "Simmer is still working here.",
      "Leaving stops it and its commands. You can come back and continue.",
      "Stop and leave",
    ))
  )
    return;
  await agent.stop();
  await app.open(get);
  await app.chat.focus();
}

/** Lends any conversation, the open one or another. */
async function borrowing<Result>(
  { session, store }: App,
  id: string,
  use: (conversation: Conversation) => Result | Promise<Result>,
): Promise<Result> {
  if (id === session.conversation.id) return use(session.conversation);
  const conversation = await store.open(id);
  try {
    return await use(conversation);
  } finally {
    await conversation.close();
  }
}

export const newConversation = (app: App): Promise<void> => leaveFor(app, () => app.store.create());

export const openConversation = (app: App, id: string): Promise<void> =>
  id === app.session.conversation.id ? app.chat.focus() : leaveFor(app, () => app.store.open(id));

export const branch = (app: App, id: string): Promise<void> =>
  leaveFor(app, () => borrowing(app, id, (source) => app.store.branch(source)));

export const rename = (app: App, id: string): Promise<void> =>
  borrowing(app, id, async (conversation) => {
    const title = await vscode.window.showInputBox({
      title: "Rename the conversation",
      value: conversation.state.facts.title,
    });
    if (title?.trim()) conversation.append({ type: "title", title: title.trim() });
  });

export async function remove(app: App, id: string, title: string): Promise<void> {
  if (
    !(await confirm(
      `Delete "${title}"?`,
      "Its messages, images and saved file versions are deleted for good.",
      "Delete",
    ))
  )
    return;
  if (id === app.session.conversation.id) await app.open(() => app.store.create());
  if (app.store.has(id)) await app.store.delete(id);
}

export async function exportMarkdown(app: App, id: string): Promise<void> {
  await saveAs(app.editor.workspace.cwd, "conversation.md", await borrowing(app, id, asMarkdown));
}

export function exportLedger({ editor, session }: App, format: keyof typeof LEDGER_FORMATS): Promise<void> {
  return saveAs(editor.workspace.cwd, `simmer-requests.${format}`, LEDGER_FORMATS[format](session.ledger.entries));
}
