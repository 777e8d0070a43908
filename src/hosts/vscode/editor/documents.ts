import { basename } from "node:path";
import * as vscode from "vscode";
import { withoutBom, type Question } from "../../../session/index.ts";

const TEXT_SCHEME = "simmer";
/** package.json puts Accept and Reject on editors with this scheme. Its query is the question's id. */
export const PROPOSAL_SCHEME = "simmer-proposal";

/** Read-only documents: proposed edits, earlier versions, whole outputs and reports. */
export class Documents implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly subscriptions = vscode.Disposable.from(
    ...[TEXT_SCHEME, PROPOSAL_SCHEME].map((scheme) =>
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        provideTextDocumentContent: (uri) =>
          this.texts.get(uri.toString()) ?? "This text is no longer held. Open it again from the chat.",
      }),
    ),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
  );

  /** The name gives the tab its title and the text its language. */
  uriFor(name: string, text: string, scheme: string = TEXT_SCHEME, query: string = crypto.randomUUID()): vscode.Uri {
    const uri = vscode.Uri.from({ scheme, path: `/${basename(name)}`, query });
    this.texts.set(uri.toString(), withoutBom(text));
    return uri;
  }

  async showProposal(id: string, { path, before = "", after }: NonNullable<Question["diff"]>): Promise<void> {
    const sides = [this.uriFor(path, before, TEXT_SCHEME, id), this.uriFor(path, after, PROPOSAL_SCHEME, id)];
    // Beside what the user is typing in, not over it.
    const viewColumn = vscode.window.activeTextEditor?.document.isDirty ? vscode.ViewColumn.Beside : undefined;
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${basename(path)} (proposed)`, {
      preserveFocus: true,
      viewColumn,
    });
  }

  async closeProposal(id: string): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.query === id);
    // The changed file may have taken the tab's place meanwhile.
    if (own.length > 0) await Promise.allSettled([vscode.window.tabGroups.close(own, true)]);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
