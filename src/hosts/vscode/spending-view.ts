import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { claudeCodeReport, type SpendingMessage } from "../../presenter/claude-code-report.ts";
import { spendingReport, type Pricing, type Scope } from "../../presenter/spending-report.ts";
import { gatherAccounts, type Entry, type Gathered, type Settings } from "../../session/index.ts";
import type { Chats } from "./chats/chats.ts";
import { reporting } from "./dialogs.ts";
import type { Editor } from "./editor/editor.ts";
import type { Pages } from "./page.ts";
import { allStores } from "./stores.ts";

type Period = Pick<Scope, "days" | "timeZone">;

/** The Spending tab. */
export class SpendingView {
  private tab: vscode.WebviewPanel | undefined;
  /** Known once the page has loaded. */
  private period: Period | undefined;
  private gathered: Gathered | undefined;
  /** Counts the gatherings, so that a later one ends an earlier. */
  private round = 0;
  private claudeEntries: Entry[][] = [];
  private readonly pricing: Pricing;

  constructor(
    chats: Chats,
    private readonly editor: Editor,
    private readonly loader: Pages,
  ) {
    this.pricing = { models: editor.models, settings: (): Settings => editor.settings.current };
    chats.onEvent(({ chat, event }) => {
      if (event.type === "activityChanged" && !chat.session.status().activity) this.refresh();
    });
  }

  open(): void {
    if (this.tab) {
      this.tab.reveal();
      this.refresh();
      return;
    }
    const tab = (this.tab = this.loader.newTab("spending", { retainContextWhenHidden: true }));
    tab.onDidChangeViewState(() => {
      this.refresh();
    });
    tab.onDidDispose(() => {
      this.tab = this.gathered = this.period = undefined;
      this.claudeEntries = [];
      this.round++;
    });
    // The accounts are read while the page loads.
    this.loader.load(tab.webview, "spending");
    this.refresh();
  }

  showPeriod(period: Period): void {
    this.period = period;
    this.show();
  }

  show(): void {
    const { gathered, period, editor, pricing } = this;
    if (!gathered || !period) return;
    const scope = { ...period, now: Date.now(), ownStore: editor.workspace.storage };
    this.post({ type: "report", report: spendingReport(gathered, pricing, scope) });
  }

  refresh(): void {
    if (!this.tab?.visible) return;
    const round = ++this.round;
    void reporting(async () => {
      for await (const gathered of gatherAccounts(await allStores(this.editor.context))) {
        if (round !== this.round) return;
        this.gathered = gathered;
        this.show();
      }
    });
  }

  async readClaudeCode(): Promise<void> {
    const folder = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "projects");
    const [report, entries = []] = (await reporting(() => claudeCodeReport(folder, this.pricing))) ?? [];
    this.claudeEntries = entries;
    this.post({ type: "claudeCode", report });
  }

  chartClaudeCode(row: number): void {
    this.post({ type: "claudeChart", row, entries: this.claudeEntries[row] ?? [] });
  }

  private post(message: SpendingMessage): void {
    void this.tab?.webview.postMessage(message);
  }
}
