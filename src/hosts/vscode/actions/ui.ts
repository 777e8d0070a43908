import type { Sessions } from "../../../session/index.ts";
import type { CacheView } from "../cache-view.ts";
import type { ChatViews } from "../chats/chat-views.ts";
import type { Chat } from "../chats/chat.ts";
import type { Chats } from "../chats/chats.ts";
import type { CompareView } from "../compare-view.ts";
import type { Editor } from "../editor/editor.ts";
import type { SpendingView } from "../spending-view.ts";

/** What a command or a view's intent acts on. */
export interface Ui {
  /** The conversation that it is about. It stays the same however long the action takes. */
  chat: Chat;
  editor: Editor;
  sessions: Sessions;
  chats: Chats;
  views: ChatViews;
  cache: CacheView;
  spending: SpendingView;
  comparisons: CompareView;
}
