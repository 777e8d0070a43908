// How a conversation's or a subagent's state looks, wherever it is shown.
import type { JSX } from "preact";
import type { ConversationState } from "../../src/presenter/glance.ts";
import { Icon } from "./controls.tsx";

export const STATE_WORDS: Record<ConversationState, string> = {
  new: "new",
  working: "working",
  needsYou: "needs you",
  done: "done",
  stopped: "stopped",
  failed: "failed",
  elsewhere: "in another window",
};

const ICONS: Record<ConversationState, string> = {
  new: "comment",
  working: "loading",
  needsYou: "bell-dot",
  done: "check",
  stopped: "debug-stop",
  failed: "error",
  elsewhere: "lock",
};

export function StateIcon({ state }: { state: ConversationState }): JSX.Element {
  return (
    <span class={`line state ${state}`}>
      <Icon name={ICONS[state]} spins={state === "working"} />
    </span>
  );
}

export const StateWord = ({ state }: { state: ConversationState }): JSX.Element => (
  <span class={`state ${state}`}>{STATE_WORDS[state]}</span>
);
