import * as vscode from "vscode";
import type { ChatMessage } from "../../../presenter/chat-protocol.ts";
import { chatStatusOf } from "../../../presenter/chat-status.ts";
import type { Glance } from "../../../presenter/glance.ts";
import { coalesced } from "../../../util/async.ts";
import type { Editor } from "../editor/editor.ts";
import { onShown, type Container, type Pages } from "../page.ts";
import type { Chat, Place } from "./chat.ts";

const FLUSH_MS = 25;

/** Keeps one webview, the sidebar's or a tab's, in step with its conversation. An update holds only what changed. */
export class ChatPage implements Place {
  chat: Chat | undefined;
  private container: Container | undefined;
  private isReady = false;
  /** What was addressed to the page before it could listen. */
  private readonly held: ChatMessage[] = [];
  private sent = { status: "", list: "" };
  readonly flushSoon = coalesced(FLUSH_MS, () => {
    this.flush();
  });

  /** `listed` are the conversations that it lists above its own. */
  constructor(
    private readonly editor: Editor,
    private readonly listed: () => Glance[],
  ) {}

  get isVisible(): boolean {
    return this.container?.visible ?? false;
  }

  attach(container: Container, pages: Pages): void {
    [this.container, this.isReady] = [container, false];
    onShown(container)(this.flushSoon);
    container.onDidDispose(() => ([this.container, this.isReady] = [undefined, false]));
    pages.load(container.webview, "chat", () => {
      this.isReady = true;
      this.reset();
      for (const message of this.held.splice(0)) this.post(message);
    });
  }

  show(chat: Chat | undefined): void {
    if (chat === this.chat) return;
    if (this.chat?.place === this) this.chat.place = undefined;
    this.chat = chat;
    this.held.length = 0;
    if (chat) chat.place = this;
    this.reset();
  }

  post(message: ChatMessage): boolean {
    if (this.isReady) void this.container?.webview.postMessage(message);
    return this.isReady;
  }

  postWhenReady(message: ChatMessage): void {
    if (!this.post(message)) this.held.push(message);
  }

  flushList(): void {
    if (!this.isVisible) return;
    const conversations = this.listed();
    const list = JSON.stringify(conversations);
    if (list !== this.sent.list && this.post({ type: "list", conversations })) this.sent.list = list;
  }

  private reset(): void {
    const { chat, container } = this;
    if (!this.isReady || !container || !chat) return;
    const { presenter, session, draft } = chat;
    const status = chatStatusOf(presenter, this.editor.stateFor(session.services));
    this.sent = { status: JSON.stringify(status), list: "" };
    this.post({
      type: "reset",
      conversation: chat.id,
      isTab: "viewColumn" in container,
      imageFolder: container.webview.asWebviewUri(vscode.Uri.file(session.log.blobs.folder)).toString(),
      page: presenter.transcript.start(),
      status,
      draft: draft.value,
    });
    this.flushList();
    this.post({ type: "update", changes: presenter.transcript.takeChanges(), status: undefined });
  }

  private flush(): void {
    const { presenter } = this.chat ?? {};
    if (!this.isReady || !this.isVisible || !presenter) return;
    if (presenter.transcript.isFarAhead) this.reset();
    const status = chatStatusOf(presenter, this.editor.stateFor(presenter.services));
    const [changes, statusText] = [presenter.transcript.takeChanges(), JSON.stringify(status)];
    if (!changes && statusText === this.sent.status) return;
    this.post({ type: "update", changes, status: statusText === this.sent.status ? undefined : status });
    this.sent.status = statusText;
  }
}
