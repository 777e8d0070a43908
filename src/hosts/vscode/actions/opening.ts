// From a click in the chat to an editor tab.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import { changesSince } from "../../../session/restore.ts";
import { wholeText } from "../../../log/as-text.ts";
import type { App } from "../app.ts";

export async function openFile({ editor }: App, given: string, line: number | undefined): Promise<void> {
  const { path, name } = await editor.workspace.locate(given);
  if (!existsSync(path)) throw new Error(`${name} does not exist.`);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path), { selection });
}

export async function openRecord({ session: { conversation }, editor }: App, id: number): Promise<void> {
  const record = conversation.records.find((one) => one.id === id);
  const text = record && (await wholeText(record, conversation.blobs));
  if (text) await vscode.window.showTextDocument(editor.documents.uriFor(`Address ${id}.txt`, text));
}

/** What one call changed, or with no record, the file as it is now against how the conversation found it. */
export async function showChange(
  { session: { conversation }, editor }: App,
  path: string,
  id: number | undefined,
): Promise<void> {
  const record = conversation.records.find((one) => one.id === id);
  const changes = record?.type === "result" ? record.changes : changesSince(conversation, 0);
  const change = changes?.find((one) => one.path === path);
  if (!change) return;
  const version = async (hash: string | undefined): Promise<vscode.Uri> =>
    editor.documents.uriFor(path, hash ? String(await conversation.blobs.get(hash)) : "");
  const after = !record && existsSync(path) ? vscode.Uri.file(path) : await version(change.after);
  await vscode.commands.executeCommand(
    "vscode.diff",
    await version(change.before),
    after,
    `${basename(path)} (Simmer's changes)`,
  );
}
