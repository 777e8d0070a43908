// From a click in the chat to an editor tab.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Intent } from "../../../presenter/intent.ts";
import { decodeText, wholeText } from "../../../session/index.ts";
import { readable } from "../../../util/text.ts";
import type { Ui } from "./ui.ts";

export async function openFile({ editor }: Ui, given: string, line: number | undefined): Promise<void> {
  const { path, name } = await editor.workspace.paths.locate(given);
  if (!existsSync(path)) throw new Error(`${name} does not exist.`);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path), { selection });
}

export async function openRecord({ shown, editor }: Ui, id: number): Promise<void> {
  const conversation = shown.session.log;
  const record = conversation.records.find((one) => one.id === id);
  const text = record && wholeText(record, conversation.blobs);
  if (text) await vscode.window.showTextDocument(editor.documents.uriFor(`Address ${id}.txt`, text));
}

export async function showChange(
  { shown, editor }: Ui,
  { path, before, after, live }: Extract<Intent, { type: "showChange" }>,
): Promise<void> {
  const { blobs } = shown.session.log;
  const version = (hash: string | undefined): vscode.Uri =>
    editor.documents.uriFor(readable(path), hash ? decodeText(blobs.get(hash), readable(basename(path))) : "");
  const now = live && after && existsSync(path) ? vscode.Uri.file(path) : version(after);
  await vscode.commands.executeCommand(
    "vscode.diff",
    version(before),
    now,
    `${readable(basename(path))} (Simmer's changes)`,
  );
}
