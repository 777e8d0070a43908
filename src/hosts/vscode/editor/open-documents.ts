// Files as the user sees them. One with unsaved text is read and changed in its buffer. Any other is written to disk,
// byte for byte and past format-on-save; the editor then loads it as a step that can be undone.
import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import { BOM, isSamePath, normalised, type OpenDocuments, type Workspace } from "../../../session/index.ts";

const unsavedDocuments = (): vscode.TextDocument[] =>
  vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");

/** A document may have been opened through a symlink. */
const realPathOf = ({ uri: { fsPath } }: vscode.TextDocument): Promise<string> => realpath(fsPath).catch(() => fsPath);

export async function unsavedAt(path: string): Promise<vscode.TextDocument | undefined> {
  for (const document of unsavedDocuments()) if (isSamePath(await realPathOf(document), path)) return document;
  return undefined;
}

/** Replaces only the span that differs, which keeps the user's cursor where it is. */
async function editBuffer(document: vscode.TextDocument, version: number, text: string): Promise<void> {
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
  if (document.version !== version || !(await vscode.workspace.applyEdit(edit)))
    throw new Error("The user is typing in this file, so nothing changed. Try again.");
}

export const openDocuments: OpenDocuments = {
  async unsavedText(path) {
    const document = await unsavedAt(path);
    if (!document) return undefined;
    // With its BOM it is what saving will write, so the journal knows the file again afterwards.
    const text = (document.encoding === "utf8bom" ? BOM : "") + document.getText();
    const { version } = document;
    return { text, replace: (next) => editBuffer(document, version, next) };
  },

  unsavedPaths: () => Promise.all(unsavedDocuments().map(realPathOf)),

  hasOtherUnsavedChanges: (path) =>
    vscode.workspace.notebookDocuments.some(({ uri, isDirty }) => isDirty && isSamePath(uri.fsPath, path)),
};

/** Tells the workspace of each file that the user saves, creates, moves or deletes here. */
export function reportUserChanges(workspace: Workspace): vscode.Disposable {
  const pathsOf = (uris: readonly vscode.Uri[]): string[] =>
    uris.flatMap(({ scheme, fsPath }) => (scheme === "file" ? fsPath : []));
  // Before too, since the change may be seen on disk sooner than the editor tells of it.
  const will = (event: { waitUntil: (work: Thenable<unknown>) => void }, ...uris: readonly vscode.Uri[]): void => {
    event.waitUntil(workspace.userWillChange(pathsOf(uris)));
  };
  const did = (...uris: readonly vscode.Uri[]): Promise<void> => workspace.userChanged(pathsOf(uris));
  const bothEnds = ({ files }: vscode.FileRenameEvent): vscode.Uri[] =>
    files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);
  const events = vscode.workspace;
  return vscode.Disposable.from(
    events.onWillSaveTextDocument((event) => {
      will(event, event.document.uri);
    }),
    events.onDidSaveTextDocument(({ uri }) => did(uri)),
    events.onWillSaveNotebookDocument((event) => {
      will(event, event.notebook.uri);
    }),
    events.onDidSaveNotebookDocument(({ uri }) => did(uri)),
    events.onWillCreateFiles((event) => {
      will(event, ...event.files);
    }),
    events.onDidCreateFiles(({ files }) => did(...files)),
    events.onWillDeleteFiles((event) => {
      will(event, ...event.files);
    }),
    events.onDidDeleteFiles(({ files }) => did(...files)),
    events.onWillRenameFiles((event) => {
      will(event, ...bothEnds(event));
    }),
    events.onDidRenameFiles((event) => did(...bothEnds(event))),
  );
}
