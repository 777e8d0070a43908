// Where the open conversations are shown. Each is in one place at most: the sidebar, or a tab of its own.
import * as vscode from "vscode";
import type { ChatMessage } from "../../../presenter/chat-protocol.ts";
import { coalesced } from "../../../util/async.ts";
import { opening } from "../../../util/text.ts";
import type { Editor } from "../editor/editor.ts";
import { onShown, type Pages } from "../page.ts";
import { Attention } from "./attention.ts";
import { ChatPage } from "./chat-page.ts";
import type { Chat } from "./chat.ts";
import type { Chats } from "./chats.ts";

const LIST_MS = 150;
const TAB_TITLE_LENGTH = 30;

export class ChatViews {
  private readonly sidebar: ChatPage;
  private view: vscode.WebviewView | undefined;
  private readonly tabs = new Map<string, { panel: vscode.WebviewPanel; page: ChatPage }>();
  private readonly attention: Attention;
  private isWorking: boolean | undefined;
  private readonly refreshSoon = coalesced(LIST_MS, () => {
    this.refresh();
  });

  constructor(
    private readonly chats: Chats,
    private readonly editor: Editor,
    private readonly pages: Pages,
  ) {
    this.sidebar = new ChatPage(editor, () => chats.all.map(({ glance }) => glance));
    this.attention = new Attention(
      chats,
      () => this.sidebar.isVisible,
      (chat) => this.reveal(chat),
    );
    this.follow();
    chats.onChange(() => {
      this.follow();
    });
    chats.onEvent(({ chat }) => {
      this.pageOf(chat)?.flushSoon();
      this.refreshSoon();
    });
  }

  attach(view: vscode.WebviewView): void {
    this.view = view;
    onShown(view)(this.refreshSoon);
    view.onDidDispose(() => (this.view = undefined));
    this.sidebar.attach(view, this.pages);
    this.refreshSoon();
  }

  /** Brings it into sight, in its tab if it has one. Its message box gets the caret, unless `message` sends that elsewhere. */
  async reveal(chat: Chat, message: ChatMessage = { type: "focus" }): Promise<void> {
    const tab = this.tabs.get(chat.id);
    this.chats.focus(chat);
    if (tab) tab.panel.reveal();
    else await Promise.all([this.chats.putInSidebar(chat), vscode.commands.executeCommand("simmer.chat.focus")]);
    chat.post(message);
  }

  /** `restored` is a tab that the editor has brought back after a reload. */
  async openInTab(chat: Chat, restored?: vscode.WebviewPanel): Promise<void> {
    await this.chats.vacateSidebar(chat);
    if (this.tabs.has(chat.id)) restored?.dispose();
    else this.addTab(chat, restored ?? this.pages.newTab("chat", { retainContextWhenHidden: true }, this.freeColumn));
    if (!restored) await this.reveal(chat);
  }

  /** A second conversation goes beside the first, and not over it. */
  private get freeColumn(): vscode.ViewColumn {
    const { viewColumn } = vscode.window.tabGroups.activeTabGroup;
    const isTaken = [...this.tabs.values()].some(({ panel }) => panel.visible && panel.viewColumn === viewColumn);
    return isTaken ? vscode.ViewColumn.Beside : viewColumn;
  }

  private pageOf(chat: Chat): ChatPage | undefined {
    return this.tabs.get(chat.id)?.page ?? (this.sidebar.chat === chat ? this.sidebar : undefined);
  }

  private addTab({ id }: Chat, panel: vscode.WebviewPanel): void {
    const page: ChatPage = new ChatPage(this.editor, () => (page.chat ? [page.chat.glance] : []));
    this.tabs.set(id, { panel, page });
    page.attach(panel, this.pages);
    const onState = (): void => {
      if (panel.active && page.chat) this.chats.focus(page.chat);
      this.refreshSoon();
    };
    panel.onDidChangeViewState(onState);
    panel.onDidDispose(() => {
      this.tabs.delete(id);
      if (page.chat === this.chats.inFocus) this.chats.focus(this.chats.inSidebar);
      page.show(undefined);
    });
    this.follow();
    onState();
  }

  private follow(): void {
    this.sidebar.show(this.chats.inSidebar);
    for (const [id, { panel, page }] of this.tabs) {
      page.show(this.chats.get(id));
      if (!page.chat) panel.dispose();
    }
    this.refresh();
  }

  private refresh(): void {
    const badge = this.attention.takeStock();
    if (this.view && this.view.badge?.value !== badge.value) this.view.badge = badge;
    this.sidebar.flushList();
    for (const { panel, page } of this.tabs.values()) {
      page.flushList();
      const { state, title = "", isUnseen } = page.chat?.glance ?? {};
      panel.title = `${state === "needsYou" || isUnseen ? "● " : ""}${opening(title, TAB_TITLE_LENGTH)}`;
    }
    const isWorking = this.chats.inFocus.session.status().activity !== undefined;
    if (isWorking !== this.isWorking) void vscode.commands.executeCommand("setContext", "simmer.working", isWorking);
    this.isWorking = isWorking;
  }
}
