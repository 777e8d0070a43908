import { join } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "../../log/conversation.ts";
import { Store } from "../../log/store.ts";
import { digest } from "../../util/text.ts";
import { CacheView } from "./cache-view.ts";
import { ChatView } from "./chat-view.ts";
import { COMMANDS } from "./commands.ts";
import { logRequests } from "./diagnostic-log.ts";
import { reporting } from "./dialogs.ts";
import { Editor } from "./editor/editor.ts";
import { Session, type SessionEvent } from "./session.ts";
import { LAST_CONVERSATION } from "./state-keys.ts";
import { driveStatusBar } from "./status-bar.ts";

/** Time alone changes what the views say: the cache cools, and another window lets go of a conversation. */
const TICK_MS = 3000;

/** Not the editor's workspace storage, which a second window on the same folder does not share. */
function storeFor({ globalStorageUri }: vscode.ExtensionContext): Store {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  const identity = workspaceFile?.scheme === "untitled" ? undefined : workspaceFile;
  const name = digest((identity ?? workspaceFolders?.[0]?.uri)?.path ?? "");
  return new Store(join(globalStorageUri.fsPath, "workspaces", name));
}

/** One window's Simmer: the open conversation, and the views on it. */
export class App {
  session: Session;
  readonly chat: ChatView;
  readonly cache: CacheView;
  private switching: Promise<unknown> = Promise.resolve();
  private readonly ticker = setInterval(() => void reporting(() => this.tick()), TICK_MS);

  private constructor(
    readonly editor: Editor,
    readonly store: Store,
    readonly events: vscode.EventEmitter<SessionEvent>,
    conversation: Conversation,
  ) {
    this.session = new Session(conversation, editor, events);
    this.chat = new ChatView(this);
    this.cache = new CacheView(this);
  }

  static async start(context: vscode.ExtensionContext, statusItem: vscode.StatusBarItem): Promise<App> {
    const events = new vscode.EventEmitter<SessionEvent>();
    const editor = await Editor.open(context, () => {
      events.fire({ type: "status" });
    });
    const store = storeFor(context);
    const last = context.workspaceState.get<string>(LAST_CONVERSATION);
    const resumed = last && store.has(last) ? await reporting(() => store.open(last)) : undefined;
    const app = new App(editor, store, events, resumed ?? (await store.create()));
    context.subscriptions.push(events, driveStatusBar(app, statusItem), logRequests(events.event));
    await app.announce();
    return app;
  }

  runCommand(name: string, argument: unknown): Promise<unknown> {
    return reporting(() => COMMANDS[name]?.(this, argument));
  }

  /** Opens another conversation. If that fails, the present one stays. */
  open(get: () => Promise<Conversation>): Promise<void> {
    const switched = Promise.allSettled([this.switching]).then(async () => {
      const conversation = await get();
      const previous = this.session;
      previous.mute();
      this.session = new Session(conversation, this.editor, this.events);
      await Promise.all([this.announce(), this.release(previous)]);
    });
    this.switching = switched;
    return switched;
  }

  async close(): Promise<void> {
    clearInterval(this.ticker);
    this.session.mute();
    await Promise.all([this.session.agent.close(), this.editor.mcp.hub.close()]);
  }

  private async announce(): Promise<void> {
    this.events.fire({ type: "opened" });
    await this.editor.context.workspaceState.update(LAST_CONVERSATION, this.session.conversation.id);
  }

  private async release({ agent, conversation }: Session): Promise<void> {
    const unused = conversation.writable && !conversation.records.some(({ type }) => type === "queued");
    await agent.close();
    if (unused && conversation.damagedLines.length === 0) await this.store.delete(conversation.id);
  }

  private async tick(): Promise<void> {
    this.events.fire({ type: "status" });
    const { id, writable } = this.session.conversation;
    if (!writable && this.store.has(id) && (await this.store.isFree(id))) await this.open(() => this.store.open(id));
  }
}
