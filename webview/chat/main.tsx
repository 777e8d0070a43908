import { batch } from "@preact/signals";
import { Fragment, render, type JSX } from "preact";
import type { ChatMessage, Draft } from "../../src/presenter/chat-protocol.ts";
import { getState, listen, post, setState, speakOf } from "../shared/host.ts";
import { Banners } from "./banners.tsx";
import "./chat.css";
import { Composer } from "./composer/composer.tsx";
import { addToDraft, dropReturned, focusRequests, openDraft } from "./composer/draft.ts";
import { closeSuggestions, onSuggestions } from "./composer/suggestions.tsx";
import { Conversations } from "./conversations.tsx";
import { Messages } from "./messages.tsx";
import { subagentPages } from "./rows/subagent.tsx";
import {
  applyChanges,
  conversations,
  extendWindow,
  imageFolder,
  messagesBroughtBack,
  openPage,
  shown,
  status,
} from "./state.ts";
import { Trays } from "./trays.tsx";

type Handlers = { [Type in ChatMessage["type"]]: (message: Extract<ChatMessage, { type: Type }>) => void };

const HANDLERS: Handlers = {
  reset(message) {
    const { conversation, isTab } = message;
    const isAnother = conversation !== shown.value.conversation;
    speakOf(conversation);
    batch(() => {
      [shown.value, imageFolder.value, status.value] = [{ conversation, isTab }, message.imageFolder, message.status];
      openPage(message.page);
      // The page's own draft of the same conversation is newer than the host's.
      if (!isAnother) return;
      openDraft(message.draft);
      closeSuggestions();
      subagentPages.value = {};
    });
    // Up to 0.3.0, the one draft was kept in the page's state. Now that says which conversation a tab shows.
    const stored = getState() as Draft | { conversation: string } | undefined;
    if (stored && "text" in stored) addToDraft(stored);
    setState({ conversation });
  },
  list: (message) => (conversations.value = message.conversations),
  subagentPage: ({ name, page }) => (subagentPages.value = { ...subagentPages.value, [name]: page }),
  update(message) {
    if (message.changes) {
      dropReturned(messagesBroughtBack(message.changes));
      applyChanges(message.changes);
    }
    if (message.status) status.value = message.status;
    document.body.dataset.ready = "";
  },
  page: ({ page }) => {
    extendWindow(page);
  },
  reveal: ({ page, index }) => {
    openPage(page, index);
  },
  compose: ({ draft, error }) => {
    addToDraft(draft, error);
  },
  suggestions: ({ query, items }) => {
    onSuggestions(query, items);
  },
  focus: () => focusRequests.value++,
};

function Chat(): JSX.Element | null {
  const current = status.value;
  if (!current) return null;
  return (
    <>
      <Conversations />
      <Fragment key={shown.value.conversation}>
        <Banners banners={current.banners} />
        <Messages status={current} />
        <footer>
          <Trays status={current} />
          {!current.readOnly && <Composer status={current} />}
        </footer>
      </Fragment>
    </>
  );
}

render(<Chat />, document.body);
for (const event of ["focus", "pointerdown"])
  window.addEventListener(event, () => {
    post({ type: "focused" });
  });
listen((message: ChatMessage) => {
  (HANDLERS[message.type] as (message: ChatMessage) => void)(message);
});
