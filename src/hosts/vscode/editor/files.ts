// Files as the user sees them. One with unsaved text is read and changed in its buffer. Any other is written to disk,
// byte for byte and past format-on-save; the editor then loads it as a step that can be undone.
import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import { diskFiles, type Files } from "../../../workspace/files.ts";
import { decodeText, normalised } from "../../../workspace/text-files.ts";
import type { Problems } from "./problems.ts";

/** A document may have been opened through a symlink. */
async function unsavedAt(path: string): Promise<vscode.TextDocument | undefined> {
  for (const document of vscode.workspace.textDocuments) {
    if (!document.isDirty || document.uri.scheme !== "file") continue;
    if ((await realpath(document.uri.fsPath).catch(() => document.uri.fsPath)) === path) return document;
  }
  return undefined;
}

function refuseUnsavedNotebook(path: string): void {
  if (vscode.workspace.notebookDocuments.some(({ uri, isDirty }) => isDirty && uri.fsPath === path)) {
    throw new Error(`${path} has unsaved changes in the notebook editor. Ask the user to save it.`);
  }
}

/** Replaces only the span that differs, which keeps the user's cursor where it is. */
async function editBuffer(document: vscode.TextDocument, text: string): Promise<void> {
  const before = document.getText();
  const after = normalised(text).replaceAll("\n", document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n");
  const [oldLines, newLines] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const shared = Math.min(oldLines.length, newLines.length);
  let [head, tail] = [0, 0];
  while (head < shared && oldLines[head] === newLines[head]) head++;
  while (tail < shared - head && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail++;
  const positionOf = (line: number): vscode.Position => document.positionAt(oldLines.slice(0, line).join("").length);
  const edit = new vscode.WorkspaceEdit();
  const range = new vscode.Range(positionOf(head), positionOf(oldLines.length - tail));
  edit.replace(document.uri, range, newLines.slice(head, newLines.length - tail).join(""));
  if (!(await vscode.workspace.applyEdit(edit)))
    throw new Error("The user is typing in this file, so nothing changed. Try again.");
}

export const editorFiles = (problems: Problems): Files => ({
  async read(path): Promise<Buffer | undefined> {
    const unsaved = await unsavedAt(path);
    return unsaved ? Buffer.from(unsaved.getText()) : diskFiles.read(path);
  },

  async write(path, bytes): Promise<string | undefined> {
    refuseUnsavedNotebook(path);
    const unsaved = await unsavedAt(path);
    const uri = unsaved?.uri ?? vscode.Uri.file(path);
    await problems.around(uri, () =>
      unsaved ? editBuffer(unsaved, decodeText(bytes, path)) : diskFiles.write(path, bytes),
    );
    return (
      unsaved &&
      "The user has unsaved text in this file. The change is in the editor too, and commands see neither until it is saved."
    );
  },

  remove: diskFiles.remove,
});
