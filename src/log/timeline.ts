// Which records still count, after rewinds and undone compactions. The log itself keeps them all.
import type { LogRecord, RecordType } from "./records.ts";
import { sameModel, type PromptHead } from "./prompt-head.ts";

/** A rewind takes back what was said and done, not what the user chose. */
const SURVIVES_REWIND = new Set<RecordType>(["setup", "dropped", "queued", "withdrawn", "pin", "mode", "cap", "title"]);

export function withoutRewound(records: readonly LogRecord[]): LogRecord[] {
  let kept: LogRecord[] = [];
  for (const record of records) {
    if (record.type === "rewind") kept = kept.filter(({ id, type }) => id < record.to || SURVIVES_REWIND.has(type));
    kept.push(record);
  }
  return kept;
}

export function liveRecords(records: readonly LogRecord[]): LogRecord[] {
  const kept = withoutRewound(records);
  const withdrawn = new Set<number>();
  const serverWritten: number[] = [];
  let head: PromptHead | undefined;
  for (const record of kept) {
    if (record.type === "undo") withdrawn.add(record.checkpoint);
    if (record.type === "checkpoint" && record.native) serverWritten.push(record.id);
    if (record.type === "setup") {
      // Only its own model can read a server-written summary, so another model gets the history back.
      if (head && !sameModel(head, record.setup)) for (const id of serverWritten) withdrawn.add(id);
      head = record.setup;
    }
  }
  return kept.filter(({ id }) => !withdrawn.has(id));
}

export const altersTimeline = (record: LogRecord): boolean =>
  record.type === "rewind" || record.type === "undo" || (record.type === "setup" && record.cause === "model");
