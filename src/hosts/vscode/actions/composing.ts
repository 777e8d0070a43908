// Between the composer and the agent.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { parseSlashCommand } from "../../../session/input.ts";
import { asMention, mentionsIn, readMentions } from "../../../session/mentions.ts";
import type { UserInput } from "../../../log/content.ts";
import type { Conversation } from "../../../log/conversation.ts";
import { messageOf } from "../../../util/errors.ts";
import type { App } from "../app.ts";
import { PROPOSAL_SCHEME } from "../editor/documents.ts";
import { allProblems } from "../editor/problems.ts";
import type { Draft, Suggestion } from "../../../presenter/chat-protocol.ts";
import { compact } from "./context.ts";

const PROBLEMS = "problems";
const MAX_SUGGESTIONS = 20;

/** Saves the message, or throws with nothing saved. */
export async function submit({ session, editor }: App, { text, attachments, images }: Draft): Promise<void> {
  if (editor.settings.problem) throw new Error(editor.settings.problem);
  const mentioned = await readMentions(text, session.agent);
  if (mentionsIn(text).includes(PROBLEMS))
    mentioned.attachments.push({ label: "Problems", text: allProblems(editor.workspace) });
  const pasted = images.map((url) => Buffer.from(url.slice(url.indexOf(",") + 1), "base64"));
  const unique = [...pasted, ...mentioned.images].filter(
    (image, index, all) => all.findIndex((other) => Buffer.compare(image, other) === 0) === index,
  );
  const kept = attachments.filter(({ label }) => !mentioned.attachments.some((fresh) => fresh.label === label));
  await session.agent.submit({ text, attachments: [...kept, ...mentioned.attachments], images: unique });
}

/** The composer lets go of a draft only once it is saved. */
export async function send(app: App, draft: Draft, keepsFullContext: boolean): Promise<void> {
  const { session, chat } = app;
  const command = parseSlashCommand(draft.text);
  if (command?.name === "compact") {
    chat.post({ type: "sent", error: undefined });
    chat.post({ type: "compose", draft: { ...draft, text: "" } });
    await compact(app, command.rest || undefined);
    return;
  }
  const error = await submit(app, draft).then(() => undefined, messageOf);
  chat.post({ type: "sent", error });
  if (!error) await session.work(session.agent.run(keepsFullContext));
}

export const resume = ({ session }: App): Promise<unknown> => session.work(session.agent.run());

export const draftOf = ({ text, attachments, images }: UserInput, { blobs }: Conversation): Draft => ({
  text,
  attachments,
  images: images.map(({ mime, hash }) => `data:${mime};base64,${blobs.base64(hash)}`),
});

export async function takeBack({ session, chat }: App, queued: number): Promise<void> {
  const input = session.agent.withdraw(queued);
  if (input) await chat.compose(draftOf(input, session.conversation));
}

async function mentionsFor({ editor }: App, query: string): Promise<Suggestion[]> {
  const names = await editor.names.find(editor.workspace, query, MAX_SUGGESTIONS);
  const problems = { insert: `@${PROBLEMS}`, label: "Problems", detail: "Errors and warnings", icon: "warning" };
  return [
    ...(PROBLEMS.startsWith(query.toLowerCase()) ? [problems] : []),
    ...names.map((name) => ({
      insert: asMention(name),
      label: basename(name),
      detail: dirname(name).replace(/^\.$/, ""),
      icon: name.endsWith("/") ? "folder" : "file",
    })),
  ];
}

async function slashCommandsFor({ session }: App, query: string): Promise<Suggestion[]> {
  const { briefing } = session.agent.engine;
  if (!query) await briefing.refresh(true);
  return [{ name: "compact", description: "Replace the history with a summary" }, ...briefing.skills]
    .filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()))
    .map(({ name, description }) => ({
      insert: `/${name}`,
      label: `/${name}`,
      detail: description,
      icon: name === "compact" ? "fold" : "book",
    }));
}

export async function suggest(app: App, trigger: "@" | "/", query: string): Promise<void> {
  const items = await (trigger === "@" ? mentionsFor : slashCommandsFor)(app, query);
  app.chat.post({ type: "suggestions", query: trigger + query, items });
}

export async function addSelection(app: App): Promise<void> {
  const { document, selections = [] } = vscode.window.activeTextEditor ?? {};
  if (!document) throw new Error("Select some text in an editor first.");
  const name = document.uri.scheme === "file" ? app.editor.workspace.nameOf(document.uri.fsPath) : document.fileName;
  const attachments = selections
    .filter(({ isEmpty }) => !isEmpty)
    .map((range) => {
      const [first, last] = [range.start.line + 1, range.end.line + (range.end.character > 0 ? 1 : 0)];
      return { label: `${name}:${first}${last > first ? `-${last}` : ""}`, text: document.getText(range) };
    });
  await (attachments.length > 0 ? app.chat.compose({ text: "", attachments, images: [] }) : addFiles(app, []));
}

/** With no files given, the one in the active editor. */
export async function addFiles({ chat, editor }: App, given: readonly vscode.Uri[]): Promise<void> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const uris = given.length > 0 || !active ? given : [active];
  const places = await Promise.all(uris.map(({ fsPath }) => editor.workspace.locate(fsPath)));
  await chat.compose({ text: places.map(({ name }) => `${asMention(name)} `).join(""), attachments: [], images: [] });
}

/** From the diff editor's title bar, or a key while it is active. */
export async function answerProposal({ session }: App, given: unknown, allowed: boolean): Promise<void> {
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
  if (reason !== undefined) session.approvals.answer(uri.query, allowed ? { allowed } : { allowed, reason });
}
