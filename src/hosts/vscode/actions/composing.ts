// Between the composer and the agent.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import type { Draft, Suggestion } from "../../../presenter/chat-protocol.ts";
import { submissionFrom } from "../../../presenter/presenter.ts";
import { asMention, PROBLEMS_MENTION } from "../../../session/index.ts";
import { messageOf } from "../../../util/errors.ts";
import type { Chat } from "../chats/chat.ts";
import { PROPOSAL_SCHEME } from "../editor/documents.ts";
import type { Ui } from "./ui.ts";

const MAX_SUGGESTIONS = 20;
const COMMAND_ICONS = new Map([
  ["compact", "fold"],
  ["rewind", "discard"],
]);

/** A draft that the session does not accept goes back to the composer. */
export async function send({ chat, editor }: Ui, draft: Draft): Promise<void> {
  if (editor.settings.problem) {
    chat.addToDraft(draft, editor.settings.problem);
    return;
  }
  let isAccepted = false;
  const sending = chat.session.send(submissionFrom(draft), { onAccepted: () => (isAccepted = true) });
  await chat.work(
    sending.catch((error: unknown) => {
      if (isAccepted) throw error;
      chat.addToDraft(draft, messageOf(error));
    }),
  );
}

function compose({ chat, views }: Ui, draft: Draft): Promise<void> {
  chat.addToDraft(draft);
  return views.reveal(chat);
}

async function mentionsFor({ chat, editor }: Ui, query: string): Promise<Suggestion[]> {
  const names = await editor.names.find(chat.paths, query, MAX_SUGGESTIONS);
  const problems = {
    insert: `@${PROBLEMS_MENTION}`,
    label: "Problems",
    detail: "Errors and warnings",
    icon: "warning",
  };
  return [
    ...(PROBLEMS_MENTION.startsWith(query.toLowerCase()) ? [problems] : []),
    ...names.map((name) => ({
      insert: asMention(name),
      label: basename(name),
      detail: dirname(name).replace(/^\.$/, ""),
      icon: name.endsWith("/") ? "folder" : "file",
    })),
  ];
}

async function slashCommandsFor({ chat }: Ui, query: string): Promise<Suggestion[]> {
  return (await chat.session.commands())
    .filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()))
    .map(({ name, description }) => ({
      insert: `/${name}`,
      label: `/${name}`,
      detail: description,
      icon: COMMAND_ICONS.get(name) ?? "book",
    }));
}

export async function suggest(ui: Ui, trigger: "@" | "/", query: string): Promise<void> {
  const items = await (trigger === "@" ? mentionsFor : slashCommandsFor)(ui, query);
  ui.chat.post({ type: "suggestions", query: trigger + query, items });
}

/** To a conversation in a worktree, one of the user's files stands for its own copy. */
const asSeenBy = ({ session }: Chat, path: string): string =>
  session.services.workspace.worktree?.counterpartOf(path) ?? path;

export async function addSelection(ui: Ui): Promise<void> {
  const { document, selections = [] } = vscode.window.activeTextEditor ?? {};
  if (!document) throw new Error("Select some text in an editor first.");
  const name =
    document.uri.scheme === "file" ? ui.chat.paths.nameOf(asSeenBy(ui.chat, document.uri.fsPath)) : document.fileName;
  const attachments = selections
    .filter(({ isEmpty }) => !isEmpty)
    .map((range) => {
      const [first, last] = [range.start.line + 1, range.end.line + (range.end.character > 0 ? 1 : 0)];
      return { label: `${name}:${first}${last > first ? `-${last}` : ""}`, text: document.getText(range) };
    });
  await (attachments.length > 0 ? compose(ui, { text: "", attachments, images: [] }) : addFiles(ui, []));
}

/** With no files given, the one in the active editor. */
export async function addFiles(ui: Ui, given: readonly vscode.Uri[]): Promise<void> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const uris = given.length > 0 || !active ? given : [active];
  const places = await Promise.all(uris.map(({ fsPath }) => ui.chat.paths.locate(asSeenBy(ui.chat, fsPath))));
  await compose(ui, { text: places.map(({ name }) => `${asMention(name)} `).join(""), attachments: [], images: [] });
}

/** From the diff editor's title bar, or a key while it is active. */
export async function answerProposal({ chats }: Ui, given: unknown, allowed: boolean): Promise<void> {
  const { input } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  const uri =
    given instanceof vscode.Uri ? given : input instanceof vscode.TabInputTextDiff ? input.modified : undefined;
  if (uri?.scheme !== PROPOSAL_SCHEME) return;
  const reason = allowed
    ? ""
    : await vscode.window.showInputBox({
        title: "Reject the edit",
        prompt: "Tell Simmer what to do instead, or leave this empty.",
      });
  if (reason === undefined) return;
  // Only the conversation that asked knows the question's id.
  for (const { presenter } of chats.all)
    presenter.questions.answer(uri.query, allowed ? { allowed } : { allowed, reason });
}
