// A rewind of the conversation and its files. Undoing one is a rewind too, to just before it.
import { callsIn } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import type { Work } from "../log/state.ts";
import { counted } from "../util/format.ts";
import { opening } from "../util/text.ts";
import type { Journal } from "../workspace/journal.ts";
import { FileRewind, type FileOffer, type FileOutcome, type OfferedFile } from "../workspace/rewind/file-rewind.ts";
import type { Agent } from "./agent.ts";
import { listText } from "./context/notes.ts";
import type { User } from "./host.ts";
import { INTERRUPTED } from "./tool-runner.ts";

const COMMAND_LENGTH = 80;
const MESSAGE_LENGTH = 40;

export interface RewindOffer extends FileOffer {
  purpose: "rewind" | "resend" | "undo";
  /** How many turns the conversation loses. */
  turns: number;
  /** The commands of the jobs that those turns started, which end with them. */
  stops: string[];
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

export function beforeLastRewind({ undoableRewind }: Work): number {
  if (!undoableRewind) throw new Error("There is no rewind to undo.");
  return undoableRewind.from;
}

const offeredFiles = ({ sure, doubtful, contested }: FileOffer): OfferedFile[] => [
  ...sure,
  ...doubtful.flatMap(({ files }) => files),
  ...contested,
];

export type Chooser = Pick<User, "chooseRewind">;

/** Takes back the conversation, and the files that only the agent has changed. */
export const AS_SUGGESTED: Chooser = {
  chooseRewind: ({ sure }) => Promise.resolve({ conversation: true, paths: sure.map(({ path }) => path) }),
};

interface RewindRequest {
  /** The record before which everything stays. */
  to: number;
  purpose: RewindOffer["purpose"];
  signal: AbortSignal;
}

/** Undefined: the user said no. */
async function agree(
  files: FileRewind,
  { conversation, commands: { jobs } }: Agent,
  user: Chooser,
  { to, purpose, signal }: RewindRequest,
): Promise<RewindChoice | undefined> {
  const { userMessages } = conversation.state.work;
  const turns = userMessages.filter(({ id, steers }) => id === to || (id > to && !steers)).length;
  for (;;) {
    const running = jobs.running.filter(({ origin }) => origin.since > to);
    const stops = running.map(({ origin }) => opening(origin.command, COMMAND_LENGTH));
    const offer: RewindOffer = { ...(await files.offer()), purpose, turns, stops };
    const mustAsk = offeredFiles(offer).length > 0 || (purpose === "undo" && turns > 0);
    const choice = mustAsk ? await user.chooseRewind(offer, signal) : { conversation: true, paths: [] };
    if (!choice || signal.aborted) return undefined;
    await jobs.stopSince(to);
    // What a job wrote while the question was open has not been listed yet.
    if (running.length === 0 || !(await files.isOutdated())) return choice;
  }
}

/** Calls that may have changed files, and that Simmer did not see the end of. */
function interruptedSince({ conversation, services }: Agent, to: number): string[] {
  const records = conversation.records.filter(({ id }) => id > to);
  const ids = records.flatMap((record) =>
    record.type === "result" && record.text === INTERRUPTED.text ? record.callId : [],
  );
  return records
    .flatMap((record) =>
      record.type === "assistant" ? callsIn(record.blocks).filter(({ id }) => ids.includes(id)) : [],
    )
    .map((call) => services.tools.describe(call))
    .filter(({ kind }) => kind === "execute" || kind === "external" || kind === "delegate")
    .map(({ label, subject }) => opening(subject || label, COMMAND_LENGTH));
}

function tellOfRestored(conversation: Conversation, { restored, deleted }: FileOutcome): void {
  const names = [...restored, ...deleted];
  if (names.length > 0)
    conversation.append({
      type: "note",
      text: `The user put these files back to an earlier version:\n${listText(names)}`,
    });
}

/** `overwrites`: changes of the user's or of another program would go too. */
export type ConfirmRevert = (file: OfferedFile, overwrites: boolean) => Promise<boolean>;

/** A rewind of one file, to before record `since`, that keeps the conversation. */
export async function revertFile(
  { conversation, services: { workspace } }: Agent,
  journal: Journal,
  { path, since }: { path: string; since: number },
  confirm: ConfirmRevert,
): Promise<void> {
  const files = new FileRewind(workspace, journal, since);
  const [offer, name] = [await files.offer(), workspace.paths.nameOf(path)];
  const file = offeredFiles(offer).find((one) => one.path === path);
  const why = offer.left.find((one) => one.name === name)?.why;
  if (!file) throw new Error(why ? `${name} cannot be reverted: ${why}.` : `${name} is already as it was.`);
  if (!(await confirm(file, !offer.sure.includes(file)))) return;
  const from = conversation.nextId;
  const outcome = await files.apply(new Set([path]));
  tellOfRestored(conversation, outcome);
  const left = outcome.left.filter((one) => one.name === name);
  conversation.append({ type: "rewound", from, isUndo: false, conversation: false, ...outcome, left });
}

/** Asks where there are files to name, and then acts. Returns whether the conversation went back. */
export async function goBack(agent: Agent, journal: Journal, user: Chooser, request: RewindRequest): Promise<boolean> {
  const { conversation, services, compactor } = agent;
  const { to, purpose } = request;
  const files = new FileRewind(services.workspace, journal, to);
  const choice = await agree(files, agent, user, request);
  if (!choice) return false;

  await compactor.cancel();
  const from = conversation.nextId;
  const first = conversation.state.work.userMessages.find(({ id }) => id === to);
  const outcome = await files.apply(new Set(choice.paths));
  if (choice.conversation) conversation.append({ type: "rewind", to });
  else tellOfRestored(conversation, outcome);
  const message = first && opening(first.input.text, MESSAGE_LENGTH);
  conversation.append({
    type: "rewound",
    from,
    isUndo: purpose === "undo",
    conversation: choice.conversation,
    message,
    ...outcome,
  });
  for (const call of interruptedSince(agent, to)) {
    const text = `Simmer was cut off while “${call}” ran. What that changed last is not known, and is not taken back.`;
    conversation.append({ type: "notice", level: "warning", text });
  }
  return choice.conversation;
}

/** For a conversation that has just been opened. */
export function warnOfInterruptedRewind(conversation: Conversation): void {
  const last = conversation.records.at(-1);
  if (last?.type === "changed" && last.by === "rewind" && last.asOf === undefined && !last.callId)
    conversation.tryToReport("warning", "A rewind was cut off before it finished. Rewind again to complete it.");
}
