import type * as vscode from "vscode";
import { cacheSummaryOf, type CacheMessage } from "../../presenter/cache-summary.ts";
import { coalesced } from "../../util/async.ts";
import type { Chat } from "./chats/chat.ts";
import type { Chats } from "./chats/chats.ts";
import type { Editor } from "./editor/editor.ts";
import { onShown, type Container, type Pages } from "./page.ts";

const FLUSH_MS = 150;
/** A panel that is in sight counts the cache's minutes. */
const CLOCK_MS = 30_000;

/** What a page already has. */
interface Sent {
  entries: number;
  summary: string;
}

/** The cache panel of the conversation in focus, in the sidebar and in an editor tab. */
export class CacheView {
  private readonly pages = new Map<Container, Sent>();
  private chat: Chat | undefined;
  private clock: ReturnType<typeof setTimeout> | undefined;
  private tab: vscode.WebviewPanel | undefined;

  constructor(
    private readonly chats: Chats,
    private readonly editor: Editor,
    private readonly loader: Pages,
  ) {
    const flushSoon = coalesced(FLUSH_MS, () => {
      this.flush();
    });
    chats.followFocus(flushSoon);
  }

  attach(container: Container): void {
    onShown(container)(() => {
      this.flush();
    });
    container.onDidDispose(() => this.pages.delete(container));
    this.loader.load(container.webview, "cache", () => {
      this.pages.set(container, { entries: 0, summary: "" });
      this.flush();
    });
  }

  openTab(): void {
    if (this.tab) {
      this.tab.reveal();
      return;
    }
    const tab = (this.tab = this.loader.newTab("cache"));
    tab.onDidDispose(() => (this.tab = undefined));
    this.attach(tab);
  }

  private flush(): void {
    clearTimeout(this.clock);
    if (this.chat !== this.chats.inFocus)
      for (const page of this.pages.keys()) this.pages.set(page, { entries: 0, summary: "" });
    const { presenter, title } = (this.chat = this.chats.inFocus);
    const visible = [...this.pages].filter(([container]) => container.visible);
    if (visible.length === 0) return;
    this.clock = setTimeout(this.flush.bind(this), CLOCK_MS);
    const { entries } = presenter.ledger;
    const summary = cacheSummaryOf(
      presenter,
      this.editor.settings.banner,
      this.chats.all.length > 1 ? title : undefined,
    );
    const now: Sent = { entries: entries.length, summary: JSON.stringify(summary) };
    for (const [container, sent] of visible) {
      if (sent.entries === now.entries && sent.summary === now.summary) continue;
      const message: CacheMessage = { from: sent.entries, entries: entries.slice(sent.entries), summary };
      void container.webview.postMessage(message);
      this.pages.set(container, now);
    }
  }
}
