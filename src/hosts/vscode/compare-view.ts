import type * as vscode from "vscode";
import { wayViewOf, type ComparisonMessage, type Ways, type WayView } from "../../presenter/comparison.ts";
import { coalesced } from "../../util/async.ts";
import type { Chats } from "./chats/chats.ts";
import { reporting } from "./dialogs.ts";
import type { Pages } from "./page.ts";

const FLUSH_MS = 400;

/** One tab that shows the ways of one try side by side. */
class Comparison {
  private readonly views = new Map<string, WayView>();
  private readonly outdated = new Set<string>();
  private isFlushing = false;
  private isOpen = true;
  private readonly flushSoon = coalesced(FLUSH_MS, () => void reporting(() => this.flush()));

  constructor(
    private readonly ways: Ways,
    private readonly chats: Chats,
    readonly tab: vscode.WebviewPanel,
    pages: Pages,
  ) {
    const refresh = (ids: readonly string[] = ways.map(({ id }) => id)): void => {
      for (const id of ids) this.outdated.add(id);
      this.flushSoon();
    };
    const subscriptions = [
      chats.onChange(() => {
        refresh();
      }),
      chats.onEvent(({ chat, event }) => {
        if (!["streamed", "printed", "subagent"].includes(event.type)) refresh([chat.id]);
      }),
    ];
    tab.onDidChangeViewState(() => {
      refresh();
    });
    tab.onDidDispose(() => {
      this.isOpen = false;
      for (const subscription of subscriptions) subscription.dispose();
    });
    pages.load(tab.webview, "compare", () => {
      refresh();
      void reporting(() => this.flush());
    });
  }

  private async flush(): Promise<void> {
    if (this.isFlushing) this.flushSoon();
    if (this.isFlushing || !this.isOpen || !this.tab.visible) return;
    for (const { id } of this.ways) this.chats.get(id)?.markSeen();
    const stale = this.ways.filter(({ id }) => this.outdated.delete(id));
    if (stale.length === 0) return;
    this.isFlushing = true;
    const fresh = Promise.all(stale.map((way) => wayViewOf(way, this.chats.get(way.id)?.presenter)));
    for (const view of await fresh.finally(() => (this.isFlushing = false))) this.views.set(view.id, view);
    this.post({ ways: this.ways.map((way) => this.views.get(way.id) ?? way) });
  }

  private post(message: ComparisonMessage): void {
    if (this.isOpen) void this.tab.webview.postMessage(message);
  }
}

const keyOf = (ways: Ways): string => ways.map(({ id }) => id).join();

export class CompareView {
  private readonly open = new Map<string, Comparison>();

  constructor(
    private readonly chats: Chats,
    private readonly pages: Pages,
  ) {}

  /** `restored` is a tab that the editor has brought back after a reload. */
  show(ways: Ways, restored?: vscode.WebviewPanel): void {
    const present = this.open.get(keyOf(ways));
    if (present) {
      restored?.dispose();
      present.tab.reveal();
      return;
    }
    const tab = restored ?? this.pages.newTab("compare", { retainContextWhenHidden: true });
    tab.title = "Compare ways";
    tab.onDidDispose(() => this.open.delete(keyOf(ways)));
    this.open.set(keyOf(ways), new Comparison(ways, this.chats, tab, this.pages));
  }

  close(ways: Ways): void {
    this.open.get(keyOf(ways))?.tab.dispose();
  }
}
