import { appendFileSync, closeSync, fdatasyncSync, openSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { PRIVATE_FILE } from "./blobs.ts";
import { storing } from "../util/errors.ts";
import { FORMAT, logRecord, type LogRecord } from "./records.ts";

const NEWLINE = 0x0a;
const LINES_BETWEEN_YIELDS = 2000;

export interface LogContents {
  records: LogRecord[];
  /** Numbers of the lines that hold anything but one whole record. */
  damagedLines: number[];
  endsMidLine: boolean;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value is kept as it was written, since the order of its keys is part of a request's fingerprint. */
const isRecord = (value: unknown): value is LogRecord => logRecord.safeParse(value).success;

function refuseNewerFormat(path: string, header: unknown): void {
  const format = (header as { format?: unknown } | null | undefined)?.format;
  if (typeof format !== "number" || format <= FORMAT) return;
  throw new Error(`${path} is in format ${format}, and this Simmer reads up to ${FORMAT}. Update Simmer to open it.`);
}

/** Reads every whole record, however much damage lies between them. */
export async function readLog(path: string, isWanted: (line: string) => boolean = Boolean): Promise<LogContents> {
  const bytes = await readFile(path);
  const contents: LogContents = { records: [], damagedLines: [], endsMidLine: bytes.at(-1) !== NEWLINE };
  for (let start = 0, number = 1; start < bytes.length; number++) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    const line = bytes.toString("utf8", start, end).trim();
    start = end + 1;
    if (number % LINES_BETWEEN_YIELDS === 0) await yieldToOthers();
    if (!isWanted(line)) continue;
    // A file system that crashes leaves runs of NUL, with the next record directly after them.
    const values = line.split(/\0+/).map(parseJson);
    if (contents.records.length === 0) refuseNewerFormat(path, values[0]);
    const records = values.filter(isRecord);
    if (records.length < values.length) contents.damagedLines.push(number);
    contents.records.push(...records);
  }
  return contents;
}

export const serialise = (record: LogRecord): string => `${JSON.stringify(record)}\n`;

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
