import { PARTS } from "./billing.ts";
import type { Blobs } from "./blobs.ts";
import type { Lock } from "./lock.ts";
import { LogWriter, type LogContents } from "./log-file.ts";
import type { Prompt } from "./message.ts";
import type { PromptHead } from "./prompt-head.ts";
import type { NewRecord, Envelope, LogRecord, RecordOf, Remedy } from "./records.ts";
import { relocate } from "./relocation.ts";
import { State } from "./state.ts";
import { altersTimeline } from "./timeline.ts";

export const READ_ONLY = "This conversation is open in another window, so it is read-only here.";

type Listener = (record: LogRecord) => void;

/** What views may do with a conversation: only its session appends to it. */
export type ConversationView = Pick<
  Conversation,
  "id" | "records" | "damagedLines" | "inheritedThrough" | "queue" | "state" | "spentUsd" | "writable" | "blobs"
>;

/** One open log, and the state that follows from it. */
export class Conversation {
  readonly records: LogRecord[];
  readonly skipped: readonly Envelope[];
  readonly damagedLines: readonly number[];
  readonly cacheKey: string;
  readonly inheritedThrough: number;
  /** Messages that are saved but not yet in the prompt, in order. */
  readonly queue = new Map<number, RecordOf<"queued">>();
  state: State;
  nextId: number;
  /** Rewinds and compactions do not lower it. */
  spentUsd = 0;
  /** Tokens of models that have no prices, and so are missing from `spentUsd`. */
  readonly unpriced = { plain: 0, read: 0, write: 0, longWrite: 0, output: 0 };
  private writer: LogWriter | undefined;
  private readonly listeners = new Set<Listener>();

  /** Without a lock it is read-only. */
  constructor(
    readonly id: string,
    readonly path: string,
    readonly blobs: Blobs,
    contents: LogContents,
    private lock: Lock | undefined,
  ) {
    this.records = contents.records;
    this.skipped = contents.skipped;
    this.damagedLines = contents.damagedLines;
    const header = this.records.find((record) => record.type === "header");
    this.cacheKey = header?.cacheKey ?? id;
    this.inheritedThrough = header?.inheritedThrough ?? 0;
    this.nextId =
      [...this.records, ...this.skipped].reduce((last, one) => Math.max(last, one.id), this.inheritedThrough) + 1;
    for (const record of this.records) if (record.type === "moved") relocate(this.records, record);
    this.state = new State(this.records);
    for (const record of this.records) this.tally(record);
    this.writer = lock && new LogWriter(path, contents.endsMidLine);
  }

  get writable(): boolean {
    return this.lock?.isHeld() ?? false;
  }

  get head(): PromptHead {
    const { head } = this.state.choices;
    if (!head) throw new Error("The conversation has not started yet.");
    return head;
  }

  get prompt(): Prompt {
    return this.state.projection.prompt;
  }

  append<Added extends NewRecord>(draft: Added): Added & { id: number; at: number } {
    if (!this.writer || !this.writable) throw new Error(READ_ONLY);
    const added = { id: this.nextId, at: Date.now(), ...draft };
    const record: LogRecord = added;
    this.writer.append(record);
    this.nextId++;
    this.records.push(record);
    if (record.type === "moved") relocate(this.records, record);
    if (altersTimeline(record)) this.state = new State(this.records);
    else this.state.apply(record);
    this.tally(record);
    for (const listener of this.listeners) listener(record);
    return added;
  }

  /** For work that nobody waits for. If even the log fails, the next thing that the user does will say so. */
  tryToReport(level: RecordOf<"notice">["level"], text: string, remedy?: Remedy): boolean {
    try {
      this.append({ type: "notice", level, text, remedy });
      return true;
    } catch {
      return false;
    }
  }

  onRecord(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.writer?.close();
    this.lock?.release();
    this.writer = this.lock = undefined;
  }

  private tally(record: LogRecord): void {
    if (record.id <= this.inheritedThrough) return;
    if (record.type === "response" || record.type === "delegated") {
      const { usd, usage } = record;
      this.spentUsd += usd ?? 0;
      if (usage && usd === undefined) for (const part of PARTS) this.unpriced[part] += usage[part];
    }
    if (record.type === "queued") this.queue.set(record.id, record);
    if ("queued" in record && record.queued !== undefined) this.queue.delete(record.queued);
  }
}
