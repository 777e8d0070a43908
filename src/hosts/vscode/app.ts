// Puts one window's Simmer together. Nothing imports this file but the extension's entry.
import * as vscode from "vscode";
import { waysAround } from "../../presenter/comparison.ts";
import { Sessions } from "../../session/index.ts";
import type { Ui } from "./actions/ui.ts";
import { CacheView } from "./cache-view.ts";
import { ChatViews } from "./chats/chat-views.ts";
import { Chats } from "./chats/chats.ts";
import { runCommand } from "./commands.ts";
import { CompareView } from "./compare-view.ts";
import { logRequests } from "./diagnostic-log.ts";
import { reporting } from "./dialogs.ts";
import { Editor } from "./editor/editor.ts";
import { handleIntent } from "./intents.ts";
import { Pages } from "./page.ts";
import { SpendingView } from "./spending-view.ts";
import { driveStatusBar } from "./status-bar.ts";
import { ownStore } from "./stores.ts";

export interface App {
  chat: ChatViews;
  cache: CacheView;
  restoreTab: (panel: vscode.WebviewPanel, conversation: string) => Promise<void>;
  runCommand: (name: string, argument: unknown) => Promise<unknown>;
  close: () => Promise<unknown>;
}

export async function startApp(context: vscode.ExtensionContext, statusItem: vscode.StatusBarItem): Promise<App> {
  const sessions = new Sessions(ownStore(context));
  const windowChanges = new vscode.EventEmitter<unknown>();
  const editor = await Editor.open(context, sessions, () => {
    windowChanges.fire(undefined);
  });
  const chats = new Chats(sessions, editor);
  await chats.resume();
  const pages = new Pages(context.extensionUri, sessions.folder, (intent, id) => {
    const chat = id === undefined ? chats.inFocus : chats.get(id);
    // A page may still speak of a conversation that has just been closed.
    return chat && handleIntent({ ...window, chat }, intent);
  });
  const window: Omit<Ui, "chat"> = {
    editor,
    sessions,
    chats,
    views: new ChatViews(chats, editor, pages),
    cache: new CacheView(chats, editor, pages),
    spending: new SpendingView(chats, editor, pages),
    comparisons: new CompareView(chats, pages),
  };
  const refresh = (): void => {
    for (const chat of chats.all) chat.refresh();
  };
  context.subscriptions.push(
    chats,
    windowChanges.event(refresh),
    // Timers stand still while the machine sleeps.
    vscode.window.onDidChangeWindowState(refresh),
    driveStatusBar(chats, statusItem),
    logRequests(chats),
  );
  return {
    chat: window.views,
    cache: window.cache,
    async restoreTab(panel, id): Promise<void> {
      const chat = sessions.has(id) ? await reporting(() => chats.open(id)) : undefined;
      const ways = chat && panel.viewType === "simmer.compareTab" ? waysAround(chat.session.log) : undefined;
      if (ways) window.comparisons.show(ways, panel);
      else if (chat && panel.viewType === "simmer.chatTab") await window.views.openInTab(chat, panel);
      else panel.dispose();
    },
    runCommand: (name, argument) => runCommand({ ...window, chat: chats.inFocus }, name, argument),
    close(): Promise<unknown> {
      chats.dispose();
      return Promise.all([sessions.closeAll(), editor.mcp.close()]);
    },
  };
}
