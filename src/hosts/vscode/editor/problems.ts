import * as vscode from "vscode";
import type { Diagnostics, Paths, Workspace } from "../../../session/index.ts";
import { opening } from "../../../util/text.ts";
import { columnForFiles } from "./documents.ts";
import { unsavedAt } from "./open-documents.ts";

/** How long the next step waits for a language server. What comes later reaches the step after it. */
const WAIT_MS = 1000;
/** A server reports syntax first, and then types. */
const SETTLE_MS = 150;
const UNCHECKED_LANGUAGES = ["plaintext", "markdown", "log"];

const errorsIn = (uri: vscode.Uri): vscode.Diagnostic[] =>
  vscode.languages.getDiagnostics(uri).filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);

const lineFor = (name: string, { range, message }: vscode.Diagnostic): string =>
  `${name}:${range.start.line + 1}: ${opening(message, 300)}`;

/** For `@problems`: every error and warning that the editor knows. */
function allProblems(paths: Paths): string {
  const lines = vscode.languages
    .getDiagnostics()
    .flatMap(([uri, found]) =>
      found
        .filter(({ severity }) => uri.scheme === "file" && severity <= vscode.DiagnosticSeverity.Warning)
        .map((problem) => lineFor(paths.nameOf(uri.fsPath), problem)),
    );
  return lines.join("\n") || "None.";
}

function nextDiagnostics(uri: vscode.Uri): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      subscription.dispose();
      resolve();
    };
    setTimeout(finish, WAIT_MS);
    const subscription = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some(({ path }) => path === uri.path) && errorsIn(uri).length > 0) setTimeout(finish, SETTLE_MS);
    });
  });
}

/** Finds the errors that have appeared in files since the agent first changed them. */
export class Problems implements Diagnostics {
  private readonly known = new Map<string, { uri: vscode.Uri; messages: Set<string> }>();
  private checking: Promise<unknown> = Promise.resolve();

  /** `mayOpenFiles`: a conversation that is out of sight opens no tab. */
  constructor(
    private readonly workspace: Workspace,
    private readonly mayOpenFiles: () => boolean,
  ) {}

  all(): string {
    return allProblems(this.workspace.paths);
  }

  async around<Result>(path: string, change: () => Promise<Result>): Promise<Result> {
    const uri = (await unsavedAt(path))?.uri ?? vscode.Uri.file(path);
    if (!this.known.has(uri.path))
      this.known.set(uri.path, { uri, messages: new Set(errorsIn(uri).map(({ message }) => message)) });
    const result = await change();
    const isOpen = vscode.workspace.textDocuments.some((document) => document.uri.path === uri.path);
    if (isOpen || this.mayOpenFiles()) this.checking = Promise.allSettled([this.checking, this.check(uri)]);
    return result;
  }

  async sinceChanges(): Promise<string[]> {
    await this.checking;
    return [...this.known.values()].flatMap(({ uri, messages }) =>
      errorsIn(uri)
        .filter(({ message }) => !messages.has(message))
        .map((error) => lineFor(this.workspace.paths.nameOf(uri.fsPath), error)),
    );
  }

  /** Language servers check only what has a tab. It is also how the user sees the change. */
  private async check(uri: vscode.Uri): Promise<void> {
    const reported = nextDiagnostics(uri);
    const document = await vscode.workspace.openTextDocument(uri);
    const typingElsewhere = vscode.window.activeTextEditor?.document.isDirty;
    if (!typingElsewhere && this.mayOpenFiles())
      await vscode.window.showTextDocument(document, {
        preview: true,
        preserveFocus: true,
        viewColumn: columnForFiles(),
      });
    if (!UNCHECKED_LANGUAGES.includes(document.languageId)) await reported;
  }
}
