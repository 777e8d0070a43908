import assert from "node:assert/strict";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { COMMANDS } from "../../../src/hosts/vscode/commands.ts";
import { openDocuments } from "../../../src/hosts/vscode/editor/open-documents.ts";
import { Problems } from "../../../src/hosts/vscode/editor/problems.ts";
import { findRipgrep } from "../../../src/hosts/vscode/editor/ripgrep.ts";
import { Store } from "../../../src/log/store.ts";
import { Journal } from "../../../src/workspace/journal.ts";
import { Paths } from "../../../src/workspace/paths.ts";
import { runRipgrep } from "../../../src/workspace/ripgrep.ts";
import { Workspace } from "../../../src/workspace/workspace.ts";
import { until } from "../../support/until.ts";

const root = vscode.workspace.workspaceFolders[0].uri.fsPath;

async function opened(name, text) {
  const path = join(root, name);
  writeFileSync(path, text);
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path));
  const storage = join(root, "../storage");
  const workspace = new Workspace(await Paths.at([root]), storage, openDocuments);
  const problems = new Problems(workspace, () => true);
  const actor = { journal: new Journal(await new Store(storage).create()), callId: "call" };
  const files = {
    read: (at) => workspace.read(at),
    write: (at, bytes) => problems.around(at, () => workspace.edit(actor, at, () => bytes)),
  };
  return { path, editor, document: editor.document, problems, files };
}

describe("in the extension host", () => {
  it("every command of the manifest is registered and does something", async () => {
    const extension = vscode.extensions.getExtension("simmer.simmer");
    await extension.activate();
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    const registered = await vscode.commands.getCommands();
    assert.deepEqual(
      declared.filter((name) => !registered.includes(name)),
      [],
    );
    assert.deepEqual(Object.keys(COMMANDS).sort(), declared.sort());
  });

  it("the editor's own ripgrep is found and runs", async () => {
    writeFileSync(join(root, "found.txt"), "needle");
    const [executable, lines] = [await findRipgrep(), []];
    await runRipgrep({ executable, args: ["needle"], paths: ["found.txt"], cwd: root }, (line) => lines.push(line) > 0);
    assert.deepEqual([executable.startsWith(vscode.env.appRoot), lines], [true, ["needle"]]);
  });

  it("an edit to unsaved text goes to the buffer, keeps its line ends, and undoes alone", async () => {
    const { path, editor, document, files } = await opened("unsaved.txt", "one\r\nnine\r\n");
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), "mine "));
    await files.write(path, Buffer.from(String(await files.read(path)).replace("nine", "9")));
    assert.deepEqual([document.getText(), readFileSync(path, "utf8")], ["mine one\r\n9\r\n", "one\r\nnine\r\n"]);
    await vscode.commands.executeCommand("undo");
    await until(() => document.getText() === "mine one\r\nnine\r\n");
    await document.save();
  });

  it("unsaved text is seen through a symlink", async () => {
    const { path, files } = await opened("target.txt", "saved");
    symlinkSync(path, join(root, "link.txt"));
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(join(root, "link.txt")));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), "un"));
    assert.equal(String(await files.read(path)), "unsaved");
    await editor.document.save();
  });

  it("an edit to a saved file keeps its bytes, shows in the editor, and can be undone there", async () => {
    const { path, document, files } = await opened("saved.txt", "\uFEFFone  \r\ntwo\nthree\n");
    await files.write(path, Buffer.from("\uFEFFone  \r\n2\nthree\n"));
    assert.equal(readFileSync(path, "utf8"), "\uFEFFone  \r\n2\nthree\n");
    await until(() => document.getText().includes("2"));
    await vscode.commands.executeCommand("undo");
    await until(() => document.getText().includes("two"));
    await document.save();
  });

  it("errors that an edit causes are reported at the next step, and earlier ones are not", async () => {
    const { path, document, files, problems } = await opened("typed.ts", "export const a: string = 1;\n");
    await until(() => vscode.languages.getDiagnostics(document.uri).length > 0);
    await files.write(path, Buffer.from("export const a: string = 1;\nmissing();\n"));
    await until(async () => (await problems.sinceChanges()).length > 0);
    assert.deepEqual(await problems.sinceChanges(), ["typed.ts:2: Cannot find name 'missing'."]);
  });
});
