import { render, type JSX } from "preact";
import type { ChatMessage } from "../../src/presenter/chat-protocol.ts";
import { listen } from "../shared/host.ts";
import { Banners } from "./banners.tsx";
import "./chat.css";
import { Composer } from "./composer/composer.tsx";
import { addToDraft, dropReturned, focusRequests, onSent } from "./composer/draft.ts";
import { onSuggestions } from "./composer/suggestions.tsx";
import { Messages } from "./messages.tsx";
import { applyChanges, messagesBroughtBack, extendWindow, imageFolder, openPage, status } from "./state.ts";
import { Trays } from "./trays.tsx";

type Handlers = { [Type in ChatMessage["type"]]: (message: Extract<ChatMessage, { type: Type }>) => void };

const HANDLERS: Handlers = {
  reset(message) {
    imageFolder.value = message.imageFolder;
    openPage(message.page);
  },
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
  sent: ({ error }) => {
    onSent(error);
  },
  compose: ({ draft }) => {
    addToDraft(draft);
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
      <Banners banners={current.banners} />
      <Messages status={current} />
      <footer>
        <Trays status={current} />
        {!current.readOnly && <Composer status={current} />}
      </footer>
    </>
  );
}

render(<Chat />, document.body);
listen((message: ChatMessage) => {
  (HANDLERS[message.type] as (message: ChatMessage) => void)(message);
});
