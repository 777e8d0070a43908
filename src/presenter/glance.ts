// A conversation in one line, for the list and the comparison.
import { headlineOf, type Headline } from "./headline.ts";
import type { Presenter } from "./presenter.ts";

export type ConversationState = "new" | "working" | "needsYou" | "done" | "stopped" | "failed" | "elsewhere";

export interface Glance extends Pick<Headline, "spentUsd" | "temperature"> {
  id: string;
  title: string;
  state: ConversationState;
  isInWorktree: boolean;
  /** Its last turn ended while the user was not looking. */
  isUnseen: boolean;
}

export function stateOf({ session, questions }: Presenter): ConversationState {
  const { activity, hasPlan } = session.status();
  const { records, state, queue, writable } = session.log;
  if (!writable) return "elsewhere";
  if (questions.views.length > 0 || hasPlan) return "needsYou";
  if (activity) return "working";
  if (!state.work.turnOpen && queue.size === 0) return state.work.userMessages.length > 0 ? "done" : "new";
  const last = records.findLast(({ type }) => type === "notice" || type === "request");
  return last?.type === "notice" && last.level === "error" ? "failed" : "stopped";
}

export const titleOf = ({ session }: Presenter): string => session.log.state.choices.title ?? "New conversation";

export function glanceOf(presenter: Presenter, isUnseen: boolean): Glance {
  const { session, ledger, services } = presenter;
  const { spentUsd, temperature } = headlineOf(ledger, session.forecast());
  const isInWorktree = services.workspace.worktree !== undefined;
  return {
    id: session.id,
    title: titleOf(presenter),
    state: stateOf(presenter),
    spentUsd,
    temperature,
    isInWorktree,
    isUnseen,
  };
}

/** How long until time alone changes what is said of it: a wait is counted, or the cache cools. Undefined: never. */
export function untilOutdatedMs({ session, transcript }: Presenter): number | undefined {
  if (session.status().wait ?? transcript.hasWaitingSubagent) return 1000;
  const { warmth, prefixes = [] } = session.forecast() ?? {};
  const left = [warmth, prefixes.at(-1)?.warmth].flatMap((one) =>
    one?.lifetime.ms && one.spent < 1 ? one.lifetime.ms - one.idleMs : [],
  );
  return left.length > 0 ? Math.min(...left) : undefined;
}
