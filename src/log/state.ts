// Everything that follows from the live records. Reopening a log gives the same state as having written it.
import { CacheTrail } from "./cache-trail.ts";
import { addUp, type FileChange } from "./changes.ts";
import { callsIn, type Mode, type Seen, type Todo } from "./content.ts";
import { Projection } from "./projection.ts";
import type { PromptHead } from "./prompt-head.ts";
import type { LogRecord, RecordOf, WorktreeSite } from "./records.ts";
import { liveRecords } from "./timeline.ts";

/** What the user has chosen for this conversation. */
class Choices {
  /** Undefined until the first message is sent. */
  head: PromptHead | undefined;
  title: string | undefined;
  mode: Mode | undefined;
  /** Null: the user lifted the cap. Undefined: the setting applies. */
  capUsd: number | null | undefined;
  worktree: WorktreeSite | undefined;
  readonly pinned = new Set<number>();

  apply(record: LogRecord): void {
    if (record.type === "setup") this.head = record.setup;
    if (record.type === "title") this.title = record.title;
    if (record.type === "mode") this.mode = record.mode;
    if (record.type === "cap") this.capUsd = record.usd;
    if (record.type === "moved") this.worktree = record.worktree;
    if (record.type === "pin") this.pinned[record.pinned ? "add" : "delete"](record.message);
  }
}

/** What has been asked and done, whatever has become of the messages. */
export class Work {
  todos: readonly Todo[] = [];
  /** The record that last wrote them. */
  todosAt = 0;
  readonly userMessages: RecordOf<"user">[] = [];
  /** The latest note on each topic. */
  readonly notes = new Map<string, RecordOf<"note">>();
  /** The latest note that brought back each pinned message. */
  readonly restatements = new Map<number, number>();
  /** The ends of jobs that the model has not been told of, by id. */
  readonly untoldEnds = new Map<number, RecordOf<"jobEnded">>();
  readonly readFiles = new Set<string>();
  /** By path, from how the agent found each file to how it left it. */
  readonly changedFiles = new Map<string, FileChange>();
  /** The version of each file that the model last saw, until it is told that this is out of date. */
  readonly versionsSeen = new Map<string, { digest: string; at: number }>();
  /** The last rewind, while it is neither undone nor itself rewound. */
  undoableRewind: RecordOf<"rewound"> | undefined;
  /** The model has not yet finished answering the last user message. */
  turnOpen = false;
  /** The conversation ends with a whole reply that was written in Plan mode. */
  endsWithPlan = false;
  private isPlanning = false;

  apply(record: LogRecord): void {
    switch (record.type) {
      case "user":
        this.userMessages.push(record);
        for (const { seen } of record.input.attachments) this.see(seen, record.id);
        this.turnOpen = true;
        this.endsWithPlan = false;
        break;
      case "mode":
        this.isPlanning = record.mode === "plan";
        break;
      case "assistant":
        this.turnOpen = record.stop === "cancelled" || callsIn(record.blocks).length > 0;
        this.endsWithPlan = this.isPlanning && !this.turnOpen && record.stop === "end";
        break;
      case "note":
        if (record.topic) this.notes.set(record.topic, record);
        if (record.restates !== undefined) this.restatements.set(record.restates, record.id);
        if (record.reports !== undefined) this.untoldEnds.delete(record.reports);
        for (const path of record.outdates ?? []) this.versionsSeen.delete(path);
        break;
      case "jobEnded":
        if (!record.isAwaited) this.untoldEnds.set(record.id, record);
        break;
      case "result":
        if (record.seen) this.readFiles.add(record.seen.path);
        this.see(record.seen, record.id);
        if (record.todos) [this.todos, this.todosAt] = [record.todos, record.id];
        break;
      case "rewound":
        if (!record.isUndo) this.undoableRewind = record;
        break;
      case "changed":
        if (record.by === "agent" || record.by === "unknown") addUp(this.changedFiles, record.changes);
        break;
      case "checkpoint":
        for (const [path, { at }] of this.versionsSeen) if (at <= record.through) this.versionsSeen.delete(path);
        break;
      default:
    }
  }

  private see(seen: Seen | undefined, at: number): void {
    if (seen) this.versionsSeen.set(seen.path, { digest: seen.digest, at });
  }
}

/** The part of the compactor's state that outlives the process. */
export class Compactions {
  readonly checkpoints: RecordOf<"checkpoint">[] = [];
  /** Written, and not yet swapped in. */
  pendingSummary: RecordOf<"summary"> | undefined;
  /** The user undid the last compaction. */
  undone = false;
  /** The size at which a summary last failed, since the last checkpoint. */
  failedAtTokens: number | undefined;

  apply(record: LogRecord): void {
    switch (record.type) {
      case "summary":
        this.pendingSummary = record;
        break;
      case "summaryFailed":
        this.failedAtTokens = record.tokens;
        break;
      case "checkpoint":
        this.checkpoints.push(record);
        this.pendingSummary = this.failedAtTokens = undefined;
        this.undone = false;
        break;
      case "undo":
        this.undone = true;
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

export class State {
  readonly live: LogRecord[] = [];
  readonly projection = new Projection();
  readonly trail = new CacheTrail();
  readonly choices = new Choices();
  readonly work = new Work();
  readonly compactions = new Compactions();

  constructor(records: readonly LogRecord[]) {
    const live = new Set(liveRecords(records));
    for (const record of records) {
      if (live.has(record)) this.apply(record);
      else this.trail.observe(record);
    }
  }

  apply(record: LogRecord): void {
    this.live.push(record);
    for (const part of [this.projection, this.trail, this.choices, this.work, this.compactions]) part.apply(record);
  }
}
