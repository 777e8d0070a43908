// When a conversation's files move with it, into a worktree or home from one, its earlier records must lead to them.
// The log stays as it was written, and no path that changes here is part of the prompt.
import { sep } from "node:path";
import type { FileChange } from "./changes.ts";
import type { Seen } from "./content.ts";
import type { LogRecord, RecordOf } from "./records.ts";

function relocated(record: LogRecord, { from, to }: NonNullable<RecordOf<"moved">["files"]>): LogRecord {
  const isInside = (path: string): boolean => path.startsWith(from + sep);
  const moved = (path: string): string => (to && isInside(path) ? to + path.slice(from.length) : path);
  const withSeen = <Holder extends { seen?: Seen }>(holder: Holder): Holder =>
    holder.seen ? { ...holder, seen: { ...holder.seen, path: moved(holder.seen.path) } } : holder;
  const movedChange = (change: FileChange): FileChange => ({
    ...change,
    path: moved(change.path),
    ...(change.movedFrom && { movedFrom: moved(change.movedFrom) }),
  });
  switch (record.type) {
    case "changed":
      return { ...record, changes: record.changes.filter(({ path }) => to ?? !isInside(path)).map(movedChange) };
    case "result":
      return withSeen(record);
    case "queued":
    case "user":
      return { ...record, input: { ...record.input, attachments: record.input.attachments.map(withSeen) } };
    case "note":
      return record.outdates ? { ...record, outdates: record.outdates.map(moved) } : record;
    default:
      return record;
  }
}

/** Replaces, in the list, the records that came before this move. */
export function relocate(records: LogRecord[], { id, files }: RecordOf<"moved">): void {
  if (!files) return;
  for (const [index, record] of records.entries()) if (record.id < id) records[index] = relocated(record, files);
}
