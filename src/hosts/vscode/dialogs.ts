import * as vscode from "vscode";
import { messageOf } from "../../util/errors.ts";

/** A notification turns `[text](command:…)` into a link, and these texts can come from a model or a server. */
export const inert = (text: string): string => text.replaceAll("](", "] (");

/** Quick picks and the status bar turn `$(name)` into an icon. */
export const withoutIcons = (text: string): string => text.replaceAll("$(", "\\$(");

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(inert(messageOf(error)));
}

/** Runs something that the user asked for, and tells them if it fails. */
export async function reporting<Result>(run: () => Result | PromiseLike<Result>): Promise<Result | undefined> {
  try {
    return await run();
  } catch (error) {
    showError(error);
    return undefined;
  }
}

export async function confirm(question: string, detail: string, yes: string): Promise<boolean> {
  return (await chooseAmong(question, detail, [yes])) === yes;
}

export function withCancel<Result>(title: string, run: (signal: AbortSignal) => Promise<Result>): Thenable<Result> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => {
      abort.abort();
    });
    return run(abort.signal);
  });
}

export async function saveAs(folder: string, name: string, text: string): Promise<void> {
  const uri = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(vscode.Uri.file(folder), name) });
  if (!uri) return;
  await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
  await vscode.window.showTextDocument(uri);
}

export const whileShowing = <Result>(title: string, work: Promise<Result>): Thenable<Result> =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () => work);

/** A dialog with several ways to go on. Undefined: it was cancelled. */
export const chooseAmong = <Option extends string>(
  question: string,
  detail: string,
  options: readonly Option[],
): Thenable<Option | undefined> => vscode.window.showWarningMessage(question, { modal: true, detail }, ...options);
