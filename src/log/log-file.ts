import { appendFileSync, closeSync, fdatasyncSync, openSync, statSync, utimesSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { writeFileSync as replaceFileSync } from "atomically";
import { storing } from "../util/errors.ts";
import { PRIVATE_FILE } from "./blobs.ts";
import { fromFormat1 } from "./migration.ts";
import { envelopeIn, FORMAT, isRecord, RECORD_TYPES, type Envelope, type LogRecord } from "./records.ts";

const NEWLINE = 0x0a;
const LINES_BETWEEN_YIELDS = 2000;
const UPDATE = "Update Simmer to open it.";

export interface LogContents {
  records: LogRecord[];
  /** Records that this release cannot read. They stay in the file, and keep their ids. */
  skipped: Envelope[];
  /** Numbers of the lines that hold anything but one whole record. */
  damagedLines: number[];
  endsMidLine: boolean;
}

/** Without a BOM or line ends. */
function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0; start < bytes.length;) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    yield bytes.toString("utf8", start, end).trim();
    start = end + 1;
  }
}

/** A log whose header is lost counts as the oldest, since migrating a newer one changes nothing. */
function formatOf(bytes: Buffer): number {
  for (const line of linesOf(bytes)) if (line) return Number(/"format":\s*(\d+)/.exec(line.slice(0, 200))?.[1] ?? 1);
  return FORMAT;
}

async function parseLog(path: string, bytes: Buffer, isWanted: (line: string) => boolean): Promise<LogContents> {
  const contents: LogContents = { records: [], skipped: [], damagedLines: [], endsMidLine: bytes.at(-1) !== NEWLINE };
  let number = 0;
  for (const line of linesOf(bytes)) {
    if (++number % LINES_BETWEEN_YIELDS === 0) await yieldToOthers();
    if (!isWanted(line)) continue;
    // A file system that crashes leaves runs of NUL, with the next record directly after them.
    for (const value of line.split(/\0+/).map(envelopeIn)) {
      if (value && isRecord(value)) {
        contents.records.push(value);
        continue;
      }
      const isNewer = value !== undefined && !RECORD_TYPES.has(value.type);
      if (isNewer && value.essential) throw new Error(`${path} holds a record of a later release. ${UPDATE}`);
      if (value) contents.skipped.push(value);
      if (!isNewer && contents.damagedLines.at(-1) !== number) contents.damagedLines.push(number);
    }
  }
  return contents;
}

/** Only the lines that are wanted are parsed. Messages read the same in every format. */
export const searchLog = async (path: string, isWanted: (line: string) => boolean): Promise<LogRecord[]> =>
  (await parseLog(path, await readFile(path), isWanted)).records;

/** Reads every whole record, however much damage lies between them. The log's writer stores a migration too. */
export async function readLog(path: string, isWriter: boolean): Promise<LogContents> {
  const stored = await readFile(path);
  const format = formatOf(stored);
  if (format > FORMAT)
    throw new Error(`${path} is in format ${format}, and this Simmer reads up to ${FORMAT}. ${UPDATE}`);
  if (format === FORMAT) return parseLog(path, stored, Boolean);
  const migrated = Buffer.concat(fromFormat1([...linesOf(stored)]).map((line) => Buffer.from(`${line}\n`)));
  const contents = await parseLog(path, migrated, Boolean);
  if (isWriter) {
    // The history is sorted by this time.
    const { atime, mtime } = statSync(path);
    storing(path, () => {
      replaceFileSync(path, migrated, { mode: PRIVATE_FILE });
      utimesSync(path, atime, mtime);
    });
  }
  return contents;
}

export const serialise = (record: Envelope): string => `${JSON.stringify(record)}\n`;

/** Appends synchronously, so that a record is in the file before anything acts on it. */
export class LogWriter {
  private readonly descriptor: number;

  constructor(
    private readonly path: string,
    private midLine: boolean,
  ) {
    this.descriptor = storing(path, () => openSync(path, "a", PRIVATE_FILE));
  }

  append(record: LogRecord): void {
    const text = `${this.midLine ? "\n" : ""}${serialise(record)}`;
    this.midLine = true;
    storing(this.path, () => {
      appendFileSync(this.descriptor, text);
      // Only what the user typed cannot be made again, so only that waits for the disk.
      if (record.type === "queued") fdatasyncSync(this.descriptor);
    });
    this.midLine = false;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
