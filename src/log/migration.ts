// Opens what earlier releases stored. Ids, and all that enters a prompt, stay as they are, so a warm cache stays warm.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { counted } from "../util/format.ts";
import type { Version } from "./changes.ts";
import type { Attachment, Mode, UserInput } from "./content.ts";
import { identityOf } from "./lock.ts";
import { envelopeIn, FORMAT, type Envelope, type NewRecord } from "./records.ts";

interface OldChange {
  path: string;
  before?: string;
  after?: string;
}

type OldRecord = Envelope & {
  changes?: OldChange[];
  tool?: string;
  callId?: string;
  topic?: string;
  text?: string;
  input?: UserInput;
};

/** Format 1 logged the mode only when the user changed it, but always told the model. */
const MODE_NOTES: [string, Mode][] = [
  ["Plan only", "plan"],
  ["Edits apply at once", "acceptEdits"],
  ["The user approves each", "ask"],
];

const asVersion = (hash: string | undefined): Version | undefined => (hash ? { type: "file", hash } : undefined);

/** It booked to the agent whatever changed while a command ran, so only its own edits are certain. */
function journalEntry({ id, type, tool, callId, changes = [] }: OldRecord): NewRecord<"changed"> {
  return {
    type: "changed",
    by: type === "restored" ? "rewind" : tool === "edit" || tool === "write" ? "agent" : "unknown",
    callId,
    asOf: id,
    changes: changes.map(({ path, before, after }) => ({ path, before: asVersion(before), after: asVersion(after) })),
  };
}

function withOrigins({ text, attachments, images }: UserInput): UserInput {
  const originOf = (label: string): Attachment["origin"] => {
    if (/^Skill .*, to follow now$/.test(label)) return "skill";
    return [`@${label}`, `@"${label}`, `@./${label}`].some((name) => text.includes(name)) ? "mention" : undefined;
  };
  return { text, attachments: attachments.map((one) => ({ ...one, origin: originOf(one.label) })), images };
}

function upgraded(record: OldRecord): object {
  const { changes = [], ...rest } = record;
  if (record.type === "header") return { ...record, format: FORMAT };
  if (record.type === "result") return rest;
  if (record.type === "restored")
    return { ...rest, type: "notice", level: "info", text: `Restored ${counted(changes.length, "file")}.` };
  return record.input?.attachments ? { ...record, input: withOrigins(record.input) } : record;
}

/** Takes a log's lines and gives them in today's format. A line that holds no record is passed on as it is. */
export function fromFormat1(lines: readonly string[]): string[] {
  const added: NewRecord[] = [];
  const seen: { id: number; at: number; choseMode?: boolean; toldMode?: Mode } = { id: 0, at: 0 };
  const upgrade = (text: string): string => {
    const record: OldRecord | undefined = envelopeIn(text);
    if (!record) return text;
    Object.assign(seen, { id: Math.max(seen.id, record.id), at: record.at });
    seen.choseMode ||= record.type === "mode";
    if (record.topic === "Mode") seen.toldMode = MODE_NOTES.find(([words]) => record.text?.includes(words))?.[1];
    if (["result", "restored"].includes(record.type) && record.changes?.length) added.push(journalEntry(record));
    return JSON.stringify(upgraded(record));
  };
  const kept = lines.map((line) => line.replace(/[^\0]+/g, upgrade));
  if (seen.toldMode && !seen.choseMode) added.push({ type: "mode", mode: seen.toldMode });
  return [...kept, ...added.map((draft, index) => JSON.stringify({ id: seen.id + 1 + index, at: seen.at, ...draft }))];
}

/** A window that has not been reloaded since the update may still be writing, under that release's lock. */
export function isHeldByFormat1(path: string): boolean {
  const [lock, owner] = [statSync(`${path}.lock`, { throwIfNoEntry: false }), `${path}.owner`];
  if (!lock || !existsSync(owner)) return false;
  const [pid, host] = readFileSync(owner, "utf8").split("@");
  const isSinceBoot = Date.now() - lock.mtimeMs < uptime() * 1000;
  if (host === hostname() && isSinceBoot && identityOf(Number(pid)) !== undefined) return true;
  // Or a later process with the same id would seem to hold it.
  rmSync(owner, { force: true });
  return false;
}
