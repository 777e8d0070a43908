import type { Blobs } from "./blobs.ts";
import { acquireLock, type Release } from "./lock.ts";
import { LogWriter, readLog, type LogContents } from "./log-file.ts";
import type { Prompt } from "./message.ts";
import type { Draft, LogRecord, RecordOf } from "./records.ts";
import type { PromptHead } from "./prompt-head.ts";
import { State } from "./state.ts";
import { altersTimeline } from "./timeline.ts";

type Listener = (record: LogRecord) => void;

interface Ownership {
  writer: LogWriter;
  release: Release;
}

/** One open log, and the state that follows from it. */
export class Conversation {
  readonly records: LogRecord[];
  readonly damagedLines: readonly number[];
  readonly cacheKey: string;
  readonly inheritedThrough: number;
  /** Messages that are saved but not yet in the prompt, in order. */
  readonly queue = new Map<number, RecordOf<"queued">>();
  state: State;
  /** Rewinds and compactions do not lower it. */
  spentUsd = 0;
  private readonly listeners = new Set<Listener>();

  private constructor(
    readonly id: string,
    readonly path: string,
    readonly blobs: Blobs,
    contents: LogContents,
    private ownership: Ownership | undefined,
  ) {
    this.records = contents.records;
    this.damagedLines = contents.damagedLines;
    const header = this.records.find((record) => record.type === "header");
    this.cacheKey = header?.cacheKey ?? id;
    this.inheritedThrough = header?.inheritedThrough ?? 0;
    this.state = new State(this.records);
    for (const record of this.records) this.tally(record);
  }

  /** Opens it read-only while another process writes to it. */
  static async open(id: string, path: string, blobs: Blobs): Promise<Conversation> {
    let conversation: Conversation | undefined;
    const release = await acquireLock(path, () => conversation?.disown());
    try {
      const contents = await readLog(path);
      const ownership = release && { writer: new LogWriter(path, contents.endsMidLine), release };
      conversation = new Conversation(id, path, blobs, contents, ownership);
      return conversation;
    } catch (error) {
      await release?.();
      throw error;
    }
  }

  get writable(): boolean {
    return this.ownership !== undefined;
  }

  get nextId(): number {
    return Math.max(this.records.at(-1)?.id ?? 0, this.inheritedThrough) + 1;
  }

  get head(): PromptHead {
    const { head } = this.state.facts;
    if (!head) throw new Error("The conversation has not started yet.");
    return head;
  }

  /** A snapshot: later records do not change it. */
  get prompt(): Prompt {
    return { head: this.head, messages: [...this.state.projection.messages] };
  }

  append<Added extends Draft>(draft: Added): Added & { id: number; at: number } {
    if (!this.ownership) throw new Error("This conversation is open in another window, so it is read-only here.");
    const added = { id: this.nextId, at: Date.now(), ...draft };
    const record: LogRecord = added;
    this.ownership.writer.append(record);
    this.records.push(record);
    if (altersTimeline(record)) this.state = new State(this.records);
    else this.state.apply(record);
    this.tally(record);
    for (const listener of this.listeners) listener(record);
    return added;
  }

  /** For work that nobody waits for. If even the log fails, the next thing that the user does will say so. */
  tryToReport(level: RecordOf<"notice">["level"], text: string): boolean {
    try {
      this.append({ type: "notice", level, text });
      return true;
    } catch {
      return false;
    }
  }

  onRecord(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async close(): Promise<void> {
    const release = this.ownership?.release;
    this.disown();
    await release?.();
  }

  private disown(): void {
    this.ownership?.writer.close();
    this.ownership = undefined;
  }

  private tally(record: LogRecord): void {
    if (record.id <= this.inheritedThrough) return;
    if (record.type === "response" || record.type === "delegated") this.spentUsd += record.usd ?? 0;
    if (record.type === "queued") this.queue.set(record.id, record);
    if ("queued" in record && record.queued !== undefined) this.queue.delete(record.queued);
  }
}
