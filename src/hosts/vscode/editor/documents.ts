import { basename } from "node:path";
import * as vscode from "vscode";
import { withoutBom, type Question } from "../../../session/index.ts";
import { opening } from "../../../util/text.ts";

const TEXT_SCHEME = "simmer";
/** package.json puts Accept and Reject on editors with this scheme. Its query is the question's id. */
export const PROPOSAL_SCHEME = "simmer-proposal";

type Text = string | (() => Promise<string>);

/** A file does not open over a conversation's tab, or over a comparison. */
export function columnForFiles(): vscode.ViewColumn {
  const isFree = ({ activeTab }: vscode.TabGroup): boolean =>
    !(
      activeTab?.input instanceof vscode.TabInputWebview && /simmer\.(chat|compare)Tab$/.test(activeTab.input.viewType)
    );
  const { activeTabGroup, all } = vscode.window.tabGroups;
  return [activeTabGroup, ...all].find(isFree)?.viewColumn ?? vscode.ViewColumn.Beside;
}

/** Read-only documents: proposed edits, earlier versions, whole outputs and reports. */
export class Documents implements vscode.Disposable {
  private readonly texts = new Map<string, Text>();
  /** By question, while its diff is opening or open. */
  private readonly proposals = new Map<string, Thenable<unknown>>();
  private readonly subscriptions = vscode.Disposable.from(
    ...[TEXT_SCHEME, PROPOSAL_SCHEME].map((scheme) =>
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        provideTextDocumentContent: async (uri) => {
          const text = this.texts.get(uri.toString()) ?? "This text is no longer held. Open it again from the chat.";
          return withoutBom(typeof text === "string" ? text : await text());
        },
      }),
    ),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
  );

  /** The name gives the tab its title and the text its language. */
  uriFor(name: string, text: Text, scheme: string = TEXT_SCHEME, query: string = crypto.randomUUID()): vscode.Uri {
    const uri = vscode.Uri.from({ scheme, path: vscode.Uri.file(name).path, query });
    this.texts.set(uri.toString(), text);
    return uri;
  }

  /** `whose` names the conversation, where there are several. */
  async showProposal(
    id: string,
    { path, before = "", after }: NonNullable<Question["diff"]>,
    whose?: string,
  ): Promise<void> {
    const sides = [this.uriFor(path, before, TEXT_SCHEME, id), this.uriFor(path, after, PROPOSAL_SCHEME, id)];
    // Beside what the user is typing in, not over it.
    const viewColumn = vscode.window.activeTextEditor?.document.isDirty ? vscode.ViewColumn.Beside : columnForFiles();
    const title = `${basename(path)} (proposed)${whose ? ` · ${opening(whose, 30)}` : ""}`;
    const showing = vscode.commands.executeCommand("vscode.diff", ...sides, title, { preserveFocus: true, viewColumn });
    this.proposals.set(id, showing);
    await showing;
  }

  async closeProposal(id: string): Promise<void> {
    await Promise.allSettled([this.proposals.get(id)]);
    this.proposals.delete(id);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.query === id);
    // The changed file may have taken the tab's place meanwhile.
    if (own.length > 0) await Promise.allSettled([vscode.window.tabGroups.close(own, true)]);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
