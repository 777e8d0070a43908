// Which records still count, after rewinds and undone compactions. The log itself keeps them all.
import { isWithinRanges } from "../util/collections.ts";
import { sameModel, type PromptHead } from "./prompt-head.ts";
import type { LogRecord, RecordType } from "./records.ts";

/** A rewind takes back what was said and done, not what the user chose. */
const SURVIVES_REWIND = new Set<RecordType>([
  "setup",
  "dropped",
  "queued",
  "withdrawn",
  "pin",
  "mode",
  "cap",
  "title",
  "moved",
]);

/** Ranges of ids, the end excluded. A rewind that lies inside one is itself undone. */
export function rewoundRanges(records: readonly LogRecord[]): [from: number, to: number][] {
  const ranges: [number, number][] = [];
  for (const record of records.filter((one) => one.type === "rewind").reverse()) {
    if (record.id < (ranges.at(-1)?.[0] ?? Infinity)) ranges.push([record.to, record.id]);
  }
  return ranges;
}

export function withoutRewound(records: readonly LogRecord[]): LogRecord[] {
  const ranges = rewoundRanges(records);
  return records.filter(({ id, type }) => SURVIVES_REWIND.has(type) || !isWithinRanges(id, ranges));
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
  ["rewind", "undo", "moved"].includes(record.type) || (record.type === "setup" && record.cause === "model");
