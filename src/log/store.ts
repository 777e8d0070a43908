import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { cp, readdir, readFile, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeFileSync } from "atomically";
import { Blobs, PRIVATE_FILE, PRIVATE_FOLDER } from "./blobs.ts";
import { textIn } from "./content.ts";
import { Conversation } from "./conversation.ts";
import { storing, unlessMissing } from "../util/errors.ts";
import { acquireLock } from "./lock.ts";
import { readLog, serialise } from "./log-file.ts";
import { FORMAT, type LogRecord } from "./records.ts";

const LOG = "log.jsonl";
const BLOBS = "blobs";
/** A copy of the log's last title, so that listing reads no log. */
const TITLE = "title.txt";

export interface Listing {
  id: string;
  title: string;
  updatedAt: number;
}

function writePrivate(path: string, text: string): void {
  storing(path, () => {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(path, text, { mode: PRIVATE_FILE, fsync: false });
  });
}

/** Starts a log, empty or as a copy of `source`. */
function startLog(path: string, cacheKey: string, source?: Conversation): void {
  const inherited = source?.records.filter(({ type }) => type !== "header") ?? [];
  const inheritedThrough = inherited.at(-1)?.id;
  const header: LogRecord = { id: 0, at: Date.now(), type: "header", format: FORMAT, cacheKey, inheritedThrough };
  writePrivate(path, [header, ...inherited].map(serialise).join(""));
}

/** A subagent's log lies in its parent's folder and shares its blobs. A forked one shares its cache too. */
export function openSubagentLog(parent: Conversation, name: string, forked: boolean): Promise<Conversation> {
  const path = join(dirname(parent.path), "subagents", `${name}.jsonl`);
  if (forked) startLog(path, parent.cacheKey, parent);
  else startLog(path, `${parent.cacheKey}-${name}`);
  return Conversation.open(`${parent.id}-${name}`, path, parent.blobs);
}

/** A folder of conversations, one subfolder each. */
export class Store {
  constructor(readonly folder: string) {}

  create(): Promise<Conversation> {
    const id = randomUUID();
    startLog(this.pathOf(id, LOG), id);
    return this.open(id);
  }

  has(id: string): boolean {
    return existsSync(this.pathOf(id, LOG));
  }

  async open(id: string): Promise<Conversation> {
    if (!this.has(id)) throw new Error(`There is no conversation ${id}.`);
    const conversation = await Conversation.open(id, this.pathOf(id, LOG), new Blobs(this.pathOf(id, BLOBS)));
    conversation.onRecord((record) => {
      if (record.type === "title") writePrivate(this.pathOf(id, TITLE), record.title);
    });
    return conversation;
  }

  /** The copy keeps the cache key, so that it starts warm. */
  async branch(source: Conversation): Promise<Conversation> {
    const id = randomUUID();
    startLog(this.pathOf(id, LOG), source.cacheKey, source);
    await cp(source.blobs.folder, this.pathOf(id, BLOBS), { recursive: true }).catch(unlessMissing);
    const branch = await this.open(id);
    branch.append({ type: "title", title: `${source.state.facts.title ?? "Conversation"} (branch)` });
    return branch;
  }

  /** No live process is writing to it. */
  async isFree(id: string): Promise<boolean> {
    const release = await acquireLock(this.pathOf(id, LOG), () => undefined);
    await release?.();
    return release !== undefined;
  }

  async delete(id: string): Promise<void> {
    if (!(await this.isFree(id))) throw new Error("That conversation is open in another window. Close it there first.");
    await rm(this.pathOf(id), { recursive: true, force: true });
  }

  /** Conversations with at least one message, newest first. */
  async list(): Promise<Listing[]> {
    const ids = (await readdir(this.folder).catch(unlessMissing)) ?? [];
    const listings = await Promise.all(ids.map((id) => this.listing(id).catch(unlessMissing)));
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

  /** Only the lines that could match are parsed. */
  private async messagesHolding(id: string, wanted: string): Promise<string[]> {
    const asLogged = JSON.stringify(wanted).slice(1, -1);
    const mayMatch = (line: string): boolean =>
      /"type":"(user|assistant)"/.test(line.slice(0, 80)) && line.toLowerCase().includes(asLogged);
    const { records } = await readLog(this.pathOf(id, LOG), mayMatch);
    return records.flatMap((record) =>
      record.type === "user" ? record.input.text : record.type === "assistant" ? textIn(record.blocks) : [],
    );
  }

  private async listing(id: string): Promise<Listing> {
    const title = await readFile(join(this.folder, id, TITLE), "utf8");
    return { id, title, updatedAt: (await stat(join(this.folder, id, LOG))).mtimeMs };
  }

  private pathOf(id: string, name = ""): string {
    if (!/^[\w-]+$/.test(id)) throw new Error(`"${id}" is not a conversation id.`);
    return join(this.folder, id, name);
  }
}
