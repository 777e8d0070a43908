import * as vscode from "vscode";
import type { App } from "./app.ts";
import { coalesced } from "./coalesced.ts";
import { loadPage } from "./page.ts";
import { cacheSummaryOf, type CacheMessage } from "../../presenter/cache-summary.ts";

const FLUSH_MS = 150;

type Container = vscode.WebviewView | vscode.WebviewPanel;

/** What a page already has. */
interface Sent {
  entries: number;
  summary: string;
}

/** The cache panel, in the sidebar and in an editor tab. */
export class CacheView {
  private readonly pages = new Map<Container, Sent>();
  private tab: vscode.WebviewPanel | undefined;

  constructor(private readonly app: App) {
    const flushSoon = coalesced(FLUSH_MS, () => {
      this.flush();
    });
    app.events.event(({ type }) => {
      if (type === "opened") for (const page of this.pages.keys()) this.pages.set(page, { entries: 0, summary: "" });
      flushSoon();
    });
  }

  attach(container: Container): void {
    const onShown: vscode.Event<unknown> =
      "viewColumn" in container ? container.onDidChangeViewState : container.onDidChangeVisibility;
    onShown(() => {
      this.flush();
    });
    container.onDidDispose(() => this.pages.delete(container));
    loadPage(this.app, container.webview, "cache", () => {
      this.pages.set(container, { entries: 0, summary: "" });
      this.flush();
    });
  }

  openTab(): void {
    if (this.tab) {
      this.tab.reveal();
      return;
    }
    const tab = (this.tab = vscode.window.createWebviewPanel(
      "simmer.cacheTab",
      "Simmer cache",
      vscode.ViewColumn.Active,
    ));
    tab.iconPath = vscode.Uri.joinPath(this.app.editor.context.extensionUri, "media", "icon.png");
    tab.onDidDispose(() => (this.tab = undefined));
    this.attach(tab);
  }

  private flush(): void {
    const visible = [...this.pages].filter(([container]) => container.visible);
    if (visible.length === 0) return;
    const { session, editor } = this.app;
    const { entries } = session.ledger;
    const summary = cacheSummaryOf(session, editor);
    const now: Sent = { entries: entries.length, summary: JSON.stringify(summary) };
    for (const [container, sent] of visible) {
      if (sent.entries === now.entries && sent.summary === now.summary) continue;
      const message: CacheMessage = { from: sent.entries, entries: entries.slice(sent.entries), summary };
      void container.webview.postMessage(message);
      this.pages.set(container, now);
    }
  }
}
