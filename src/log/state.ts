import { CacheTrail } from "./cache-trail.ts";
import { callsIn, type Mode, type Todo } from "./content.ts";
import { Projection } from "./projection.ts";
import type { PromptHead } from "./prompt-head.ts";
import type { LogRecord, RecordOf } from "./records.ts";
import { liveRecords } from "./timeline.ts";

/** Everything that follows from the live records. Reopening a log gives the same state as having written it. */
export class State {
  readonly live: LogRecord[] = [];
  readonly projection = new Projection();
  readonly trail = new CacheTrail();
  readonly facts = new Facts();

  constructor(records: readonly LogRecord[]) {
    for (const record of liveRecords(records)) this.apply(record);
  }

  apply(record: LogRecord): void {
    this.live.push(record);
    this.projection.apply(record);
    this.trail.apply(record);
    this.facts.apply(record);
  }
}

/** What the live records say about the work, whatever has become of their messages. */
export class Facts {
  head: PromptHead | undefined;
  title: string | undefined;
  mode: Mode | undefined;
  /** Null: the user lifted the cap. Undefined: the setting applies. */
  capUsd: number | null | undefined;
  todos: readonly Todo[] = [];
  readonly userMessages: RecordOf<"user">[] = [];
  readonly pinned = new Set<number>();
  /** The latest note on each topic. */
  readonly notes = new Map<string, RecordOf<"note">>();
  /** The digest of each file as the model last saw it. */
  readonly seenFiles = new Map<string, string>();
  readonly changedFiles = new Set<string>();
  readonly checkpoints: RecordOf<"checkpoint">[] = [];
  /** The model has not yet finished answering the last user message. */
  turnOpen = false;
  /** Written, and not yet swapped in. */
  pendingSummary: RecordOf<"summary"> | undefined;
  /** The user undid the last compaction. */
  compactionUndone = false;
  /** The size at which a summary last failed, since the last checkpoint. */
  summaryFailedAtTokens: number | undefined;

  apply(record: LogRecord): void {
    this.trackWork(record);
    this.trackChoices(record);
    this.trackCompaction(record);
  }

  private trackWork(record: LogRecord): void {
    switch (record.type) {
      case "user":
        this.userMessages.push(record);
        this.turnOpen = true;
        break;
      case "assistant":
        this.turnOpen = record.stop === "cancelled" || callsIn(record.blocks).length > 0;
        break;
      case "note":
        if (record.topic) this.notes.set(record.topic, record);
        break;
      case "result":
        if (record.seen) this.seenFiles.set(record.seen.path, record.seen.digest);
        for (const { path } of record.changes ?? []) this.changedFiles.add(path);
        this.todos = record.todos ?? this.todos;
        break;
      default:
    }
  }

  private trackChoices(record: LogRecord): void {
    if (record.type === "setup") this.head = record.setup;
    if (record.type === "title") this.title = record.title;
    if (record.type === "mode") this.mode = record.mode;
    if (record.type === "cap") this.capUsd = record.usd;
    if (record.type === "pin") this.pinned[record.pinned ? "add" : "delete"](record.message);
  }

  private trackCompaction(record: LogRecord): void {
    switch (record.type) {
      case "summary":
        this.pendingSummary = record;
        break;
      case "summaryFailed":
        this.summaryFailedAtTokens = record.tokens;
        break;
      case "checkpoint":
        this.checkpoints.push(record);
        this.pendingSummary = this.summaryFailedAtTokens = undefined;
        this.compactionUndone = false;
        break;
      case "undo":
        this.compactionUndone = true;
        this.pendingSummary = undefined;
        break;
      case "rewind":
        this.pendingSummary = undefined;
        break;
      case "setup":
        if (record.cause === "model") this.pendingSummary = undefined;
        break;
      case "request":
        // The conversation went on without the summary that was held for a cold return.
        if (record.kind === "chat" && this.pendingSummary?.held) this.pendingSummary = undefined;
        break;
      default:
    }
  }
}
