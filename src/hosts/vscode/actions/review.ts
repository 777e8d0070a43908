// Changes in the editor's diffs, and taking one file's back.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as vscode from "vscode";
import type { Intent } from "../../../presenter/intent.ts";
import { isText, isWithin, type FileChange, type Worktree } from "../../../session/index.ts";
import { visibly } from "../../../util/format.ts";
import { opening, readable, sha256 } from "../../../util/text.ts";
import type { Chat } from "../chats/chat.ts";
import { confirm, withoutIcons } from "../dialogs.ts";
import { columnForFiles } from "../editor/documents.ts";
import type { Ui } from "./ui.ts";

const MAX_FILES = 2000;
const TITLE_LENGTH = 30;

/** A file, and its two sides. A side that is missing means that nothing was there. */
type Difference = [file: vscode.Uri, before: vscode.Uri | undefined, after: vscode.Uri | undefined];

const asShown = (bytes: Buffer): string =>
  isText(bytes) ? String(bytes) : `Not UTF-8 text: ${bytes.length} bytes, SHA-256 ${sha256(bytes)}.`;

/** It is read only once the editor shows it. */
const earlier = ({ editor }: Ui, path: string, read: () => Buffer | Promise<Buffer>): vscode.Uri =>
  editor.documents.uriFor(readable(path), async () => asShown(await read()));

function sideOf(ui: Ui, path: string, version: FileChange["before"]): vscode.Uri | undefined {
  if (!version || version.type === "folder") return undefined;
  return earlier(ui, path, () => {
    if (version.type === "file") return ui.chat.session.log.blobs.get(version.hash);
    return Buffer.from(version.type === "link" ? `A link to ${version.target}` : "No copy of this is kept.");
  });
}

const present = (path: string): vscode.Uri | undefined => (existsSync(path) ? vscode.Uri.file(path) : undefined);

async function showAll(what: string, { title }: Chat, differences: readonly Difference[]): Promise<void> {
  if (differences.length === 0) void vscode.window.showInformationMessage(`${what}: there are none.`);
  else if (differences.length > MAX_FILES)
    throw new Error(`${differences.length} files have changed, and a review shows at most ${MAX_FILES}.`);
  else await vscode.commands.executeCommand("vscode.changes", `${what}: ${opening(title, TITLE_LENGTH)}`, differences);
}

export function reviewTurn(ui: Ui, from: number, to: number): Promise<void> {
  const differences = ui.chat.session
    .changedBetween(from, to)
    .map(({ path, before, after }): Difference => [
      vscode.Uri.file(path),
      sideOf(ui, path, before),
      sideOf(ui, path, after),
    ]);
  return showAll("A turn's changes", ui.chat, differences);
}

async function unappliedIn(ui: Ui, worktree: Worktree): Promise<Difference[]> {
  return (await worktree.changes()).map(({ name, before }) => {
    const path = join(worktree.site.folder, name);
    return [vscode.Uri.file(path), before && earlier(ui, path, () => worktree.contentOf(before)), present(path)];
  });
}

/** Against the files as they are now, which can be edited there. In a worktree, it is what Apply would bring. */
export async function review(ui: Ui): Promise<void> {
  const { session } = ui.chat;
  const { worktree } = session.services.workspace;
  if (worktree) return showAll("Changes to apply", ui.chat, await unappliedIn(ui, worktree));
  const differences = session
    .changedFiles()
    .map(({ path, before, after }): Difference => [
      vscode.Uri.file(path),
      sideOf(ui, path, before),
      after?.type === "file" ? present(path) : sideOf(ui, path, after),
    ]);
  return showAll("Changes", ui.chat, differences);
}

async function showOne(before: vscode.Uri, after: vscode.Uri, path: string, what: string): Promise<void> {
  const title = `${readable(basename(path))} (${what})`;
  await vscode.commands.executeCommand("vscode.diff", before, after, title, { viewColumn: columnForFiles() });
}

export function showChange(
  ui: Ui,
  { path, before, after, live }: Extract<Intent, { type: "showChange" }>,
): Promise<void> {
  const version = (hash: string | undefined): vscode.Uri =>
    earlier(ui, path, () => (hash ? ui.chat.session.log.blobs.get(hash) : Buffer.alloc(0)));
  return showOne(version(before), (live && after && present(path)) || version(after), path, "Simmer's changes");
}

export function showConflict(ui: Ui, name: string): Promise<void> {
  const site = ui.chat.session.services.workspace.worktree?.site;
  if (!site || !isWithin(site.top, join(site.top, name))) throw new Error("Its worktree has been removed.");
  const side = (top: string): vscode.Uri => present(join(top, name)) ?? earlier(ui, name, () => Buffer.alloc(0));
  return showOne(side(site.folder), side(site.top), name, "worktree ↔ yours");
}

/** `since` is the first record of the turn to go back before, or 0 for the whole conversation. */
export function revert({ chat }: Ui, path: string, since: number): Promise<void> {
  const point = since > 0 ? "that turn" : "this conversation";
  return chat.session.revert(path, since, ({ name, action }, overwrites) => {
    const effect =
      action === "delete"
        ? `It did not exist before ${point}, and is deleted.`
        : `It goes back to how it was before ${point}.`;
    const others = overwrites ? " You or another program may have changed it too, and that goes as well." : "";
    return confirm(`Revert ${visibly(name)}?`, `${effect}${others} You can undo this.`, "Revert");
  });
}

/** The file in the active editor comes first. */
export async function pickToRevert(ui: Ui): Promise<void> {
  const active = vscode.window.activeTextEditor?.document.uri.fsPath;
  const items = ui.chat.session
    .changedFiles()
    .map(({ path }) => ({ path, label: withoutIcons(visibly(ui.chat.paths.nameOf(path))) }))
    .sort((one, other) => Number(other.path === active) - Number(one.path === active));
  if (items.length === 0) throw new Error("This conversation has changed no file.");
  const picked = await vscode.window.showQuickPick(items, { title: "Revert a changed file" });
  if (picked) await revert(ui, picked.path, 0);
}
