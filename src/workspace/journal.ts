// A conversation's record of changes to files. It lies in the log, with each version of a file among the blobs.
import type { Blobs } from "../log/blobs.ts";
import { addUp, type Author, type FileChange } from "../log/changes.ts";
import type { Conversation } from "../log/conversation.ts";
import type { NewRecord, RecordOf } from "../log/records.ts";
import { listAt } from "../util/collections.ts";

/** One change, with what its record says about it. */
export interface JournalEntry extends FileChange {
  record: number;
  by: Author;
  during: string | undefined;
}

/** Whose work a change is. A subagent writes to its parent's journal, under the call that started it. */
export interface Actor {
  journal: Journal;
  callId: string;
}

export class Journal {
  /** How many changes the agent and its commands have made. */
  count = 0;
  private readonly net = new Map<string, FileChange>();

  constructor(private readonly conversation: Conversation) {
    for (const record of conversation.records) if (record.type === "changed") this.tally(record);
  }

  get blobs(): Blobs {
    return this.conversation.blobs;
  }

  /** Each file's first and last version. Changes of rewound turns count while they are still on disk. */
  get changedFiles(): FileChange[] {
    return [...this.net.values()];
  }

  /** The same, for the records from `from` to before `to`. */
  changedBetween(from: number, to: number): FileChange[] {
    const net = new Map<string, FileChange>();
    for (const record of this.conversation.records)
      if (record.type === "changed" && record.by !== "user" && record.id >= from && record.id < to)
        addUp(net, record.changes);
    return [...net.values()];
  }

  /** Returns the record's id. */
  add(entry: Omit<NewRecord<"changed">, "type">): number {
    const record = this.conversation.append({ type: "changed", ...entry });
    this.tally(record);
    return record.id;
  }

  /** Changes are journalled before they are made, so those that then fail must be taken back. */
  retract(record: number, changes: readonly FileChange[], callId?: string): void {
    const reversed = changes.map(({ path, before, after }) => ({ path, before: after, after: before, undoes: record }));
    this.add({ by: "rewind", callId, changes: reversed });
  }

  warn(text: string): void {
    this.conversation.tryToReport("warning", text);
  }

  /** Each path's changes from a record on, oldest first. Those that the user made before any other are no part of it. */
  historySince(first: number): Map<string, JournalEntry[]> {
    const histories = new Map<string, JournalEntry[]>();
    for (const record of this.conversation.records) {
      if (record.type !== "changed" || (record.asOf ?? record.id) < first) continue;
      const { id, by, during } = record;
      for (const change of record.changes)
        if (by !== "user" || histories.has(change.path))
          listAt(histories, change.path).push({ ...change, record: id, by, during });
    }
    return histories;
  }

  private tally({ by, changes }: RecordOf<"changed">): void {
    if (by === "user") return;
    if (by !== "rewind") this.count += changes.length;
    addUp(this.net, changes);
  }
}
