import { randomUUID } from "node:crypto";
import { constants, existsSync, mkdirSync, statSync } from "node:fs";
import { cp, readdir, readFile, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeFileSync } from "atomically";
import pLimit from "p-limit";
import { storing, unlessMissing } from "../util/errors.ts";
import { Blobs, PRIVATE_FILE, PRIVATE_FOLDER } from "./blobs.ts";
import { textIn } from "./content.ts";
import { Conversation } from "./conversation.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { readLog, searchLog, serialise } from "./log-file.ts";
import { isHeldByFormat1 } from "./migration.ts";
import { FORMAT, type LogRecord, type RecordType } from "./records.ts";

const LOG = "log.jsonl";
const BLOBS = "blobs";
const SUBAGENTS = "subagents";
/** A copy of the log's last title, so that listing reads no log. */
const TITLE = "title.txt";
const MAX_OPEN_FILES = 16;
const CLONING = { recursive: true, mode: constants.COPYFILE_FICLONE };

export interface Listing {
  id: string;
  title: string;
  updatedAt: number;
}

export function writePrivate(path: string, text: string): void {
  storing(path, () => {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(path, text, { mode: PRIVATE_FILE, fsync: false });
  });
}

function headerFor(cacheKey: string, source: Conversation | undefined): LogRecord {
  const inheritedThrough = source && source.nextId - 1;
  return { id: 0, at: Date.now(), type: "header", format: FORMAT, cacheKey, inheritedThrough };
}

const withoutHeader = ({ records }: Conversation): LogRecord[] => records.filter(({ type }) => type !== "header");

const subagentPath = ({ path }: Conversation, name: string): string => join(dirname(path), SUBAGENTS, `${name}.jsonl`);

/** Without those that it shares with its parent. */
export const readSubagentLog = async (parent: Conversation, name: string): Promise<LogRecord[]> =>
  (await readLog(subagentPath(parent, name), false).catch(unlessMissing))?.records ?? [];

/**
 * A subagent's log lies in its parent's folder, and shares its blobs and its lock. A forked one shares its cache and
 * its records too, and stores only its own.
 */
export function openSubagentLog(parent: Conversation, name: string, forked: boolean): Conversation {
  const path = subagentPath(parent, name);
  const header = forked ? headerFor(parent.cacheKey, parent) : headerFor(`${parent.cacheKey}-${name}`, undefined);
  writePrivate(path, serialise(header));
  const records = [header, ...(forked ? withoutHeader(parent) : [])];
  const contents = { records, skipped: [], damagedLines: [], endsMidLine: false };
  const lock = { isHeld: (): boolean => parent.writable, release: (): void => undefined };
  return new Conversation(`${parent.id}-${name}`, path, parent.blobs, contents, lock);
}

/** A folder of conversations, one subfolder each. */
export class Store {
  constructor(readonly folder: string) {}

  create(): Promise<Conversation> {
    const id = randomUUID();
    writePrivate(this.pathOf(id, LOG), serialise(headerFor(id, undefined)));
    return this.open(id);
  }

  static isId(name: string): boolean {
    return /^[\w-]+$/.test(name);
  }

  /** Other folders lie among them, which have no log. */
  async ids(): Promise<string[]> {
    return ((await readdir(this.folder).catch(unlessMissing)) ?? []).filter((name) => Store.isId(name));
  }

  /** Of its log. Undefined: there is none. */
  sizeOf(id: string): number | undefined {
    return this.has(id) ? statSync(this.pathOf(id, LOG), { throwIfNoEntry: false })?.size : undefined;
  }

  has(id: string): boolean {
    return existsSync(this.pathOf(id, LOG));
  }

  /** Read-only while another process writes to it. */
  async open(id: string): Promise<Conversation> {
    if (!this.has(id)) throw new Error(`There is no conversation ${id}.`);
    const [path, lock] = [this.pathOf(id, LOG), await this.lock(id)];
    try {
      const contents = await readLog(path, lock !== undefined);
      const conversation = new Conversation(id, path, new Blobs(this.pathOf(id, BLOBS)), contents, lock);
      conversation.onRecord((record) => {
        if (record.type === "title") writePrivate(this.pathOf(id, TITLE), record.title);
      });
      return conversation;
    } catch (error) {
      lock?.release();
      throw error;
    }
  }

  /** The copy keeps the cache key, so that it starts warm. */
  async branch(source: Conversation): Promise<Conversation> {
    const id = randomUUID();
    const inherited = [...withoutHeader(source), ...source.skipped].sort((one, other) => one.id - other.id);
    writePrivate(this.pathOf(id, LOG), [headerFor(source.cacheKey, source), ...inherited].map(serialise).join(""));
    for (const name of [BLOBS, SUBAGENTS])
      await cp(this.pathOf(source.id, name), this.pathOf(id, name), CLONING).catch(unlessMissing);
    return this.open(id);
  }

  /** No live process is writing to it. */
  async isFree(id: string): Promise<boolean> {
    const lock = await this.lock(id);
    lock?.release();
    return lock !== undefined;
  }

  async delete(id: string): Promise<void> {
    const lock = await this.lock(id);
    if (!lock) throw new Error("That conversation is open in another window. Close it there first.");
    try {
      // The log goes while it is locked, so that nobody opens what is being deleted.
      await rm(this.pathOf(id, LOG), { force: true });
    } finally {
      lock.release();
    }
    await rm(this.pathOf(id), { recursive: true, force: true });
  }

  /** Conversations with at least one message, newest first. */
  async list(): Promise<Listing[]> {
    const listings = await pLimit(MAX_OPEN_FILES).map(await this.ids(), (id) => this.listing(id).catch(unlessMissing));
    return listings.filter((listing) => listing !== undefined).sort((one, other) => other.updatedAt - one.updatedAt);
  }

  /** Those whose title or messages hold `query`, in any letter case. */
  async search(query: string, signal?: AbortSignal): Promise<Listing[]> {
    const wanted = query.toLowerCase();
    const found: Listing[] = [];
    for (const listing of await this.list()) {
      if (signal?.aborted) break;
      const isIn = (text: string): boolean => text.toLowerCase().includes(wanted);
      if (isIn(listing.title) || (await this.messagesHolding(listing.id, wanted)).some(isIn)) found.push(listing);
    }
    return found;
  }

  /** Only the records of these types, with no lock. None where the conversation has gone. */
  async recordsOf(
    id: string,
    types: readonly RecordType[],
    mayHold: (line: string) => boolean = Boolean,
  ): Promise<LogRecord[]> {
    const type = new RegExp(`"type":"(${types.join("|")})"`);
    const isWanted = (line: string): boolean => type.test(line.slice(0, 80)) && mayHold(line);
    return (await searchLog(this.pathOf(id, LOG), isWanted).catch(unlessMissing)) ?? [];
  }

  private async lock(id: string): Promise<Lock | undefined> {
    const path = this.pathOf(id, LOG);
    return isHeldByFormat1(path) ? undefined : acquireLock(path);
  }

  private async messagesHolding(id: string, wanted: string): Promise<string[]> {
    const asLogged = JSON.stringify(wanted).slice(1, -1);
    const records = await this.recordsOf(id, ["user", "assistant"], (line) => line.toLowerCase().includes(asLogged));
    return records.flatMap((record) =>
      record.type === "user" ? record.input.text : record.type === "assistant" ? textIn(record.blocks) : [],
    );
  }

  private async listing(id: string): Promise<Listing> {
    const title = await readFile(join(this.folder, id, TITLE), "utf8");
    return { id, title, updatedAt: (await stat(join(this.folder, id, LOG))).mtimeMs };
  }

  /** In a conversation's folder. */
  pathOf(id: string, name = ""): string {
    if (!Store.isId(id)) throw new Error(`"${id}" is not a conversation id.`);
    return join(this.folder, id, name);
  }
}
