// A rewind of the conversation and its files. Undoing one is a rewind too, to just before it.
import type { Work } from "../log/state.ts";
import { counted } from "../util/format.ts";
import type { Journal } from "../workspace/journal.ts";
import { FileRewind, type FileOffer, type OfferedFile } from "../workspace/rewind/file-rewind.ts";
import type { Agent } from "./agent.ts";
import { listText } from "./context/notes.ts";
import type { User } from "./host.ts";

export interface RewindOffer extends FileOffer {
  purpose: "rewind" | "resend" | "undo";
  /** How many turns the conversation loses. */
  turns: number;
}

export interface RewindChoice {
  conversation: boolean;
  /** Of the offered files, those to restore. */
  paths: readonly string[];
}

/** The first message of the last turn, or of the one that many turns back. */
export function startOfTurn({ userMessages }: Work, turnsBack: number): number {
  const starts = userMessages.filter(({ steers }) => !steers);
  const start = starts.at(-turnsBack);
  if (start) return start.id;
  throw new Error(
    starts.length === 0
      ? "There is nothing to rewind yet."
      : `This conversation has only ${counted(starts.length, "turn")}.`,
  );
}

const offeredFiles = ({ sure, doubtful, contested }: FileOffer): OfferedFile[] => [
  ...sure,
  ...doubtful.flatMap(({ files }) => files),
  ...contested,
];

interface RewindRequest {
  /** The record before which everything stays. */
  to: number;
  purpose: RewindOffer["purpose"];
  signal: AbortSignal;
}

/** Asks where there are files to name, and then acts. Returns whether the conversation went back. */
export async function goBack(
  agent: Agent,
  journal: Journal,
  user: User,
  { to, purpose, signal }: RewindRequest,
): Promise<boolean> {
  const { conversation, services, compactor } = agent;
  const files = new FileRewind(services.workspace, journal, to);
  const turns = conversation.state.work.userMessages.filter(
    ({ id, steers }) => id === to || (id > to && !steers),
  ).length;
  const offer: RewindOffer = { ...(await files.offer()), purpose, turns };
  const mustAsk = offeredFiles(offer).length > 0 || (purpose === "undo" && turns > 0);
  const choice = mustAsk ? await user.chooseRewind(offer, signal) : { conversation: true, paths: [] };
  if (!choice || signal.aborted) return false;

  await compactor.cancel();
  const from = conversation.nextId;
  const { restored, left } = await files.apply(new Set(choice.paths));
  if (choice.conversation) conversation.append({ type: "rewind", to });
  else if (restored.length > 0)
    conversation.append({
      type: "note",
      text: `The user put these files back to an earlier version:\n${listText(restored)}`,
    });
  conversation.append({
    type: "rewound",
    from,
    isUndo: purpose === "undo",
    conversation: choice.conversation,
    restored,
    left,
  });
  return choice.conversation;
}
