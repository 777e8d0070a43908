// The accounts of one folder of conversations. Each is made from its log, and made again when the log has grown.
import { existsSync, readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import pLimit from "p-limit";
import { Ledger } from "../cache/ledger.ts";
import { addPauses, NO_PAUSES, pausesBetween, type Pauses } from "../cache/return-odds.ts";
import { homeFolderIn } from "../log/home-folder.ts";
import { Store, writePrivate } from "../log/store.ts";
import { sum } from "../util/collections.ts";
import { unlessMissing } from "../util/errors.ts";
import { account, accountOf, retentionsIn, type Account } from "./account.ts";

const FOLDER = "spending";
const READS_BETWEEN_YIELDS = 200;
/** How long to read logs before the first figures are given, and between later ones. */
const FIRST_WAIT_MS = 200;
const UPDATE_MS = 2000;
/** The odds of a return are learnt from this many of the newest conversations. */
const RECENT_CONVERSATIONS = 50;
/** After a longer pause, the user is taken never to come back. */
const ENDLESS_MS = 12 * 3600_000;

export interface Filed extends Account {
  id: string;
  /** The folder of conversations that it belongs to. */
  store: string;
}

function accountIn(text: string | undefined): Account | undefined {
  try {
    return account.parse(JSON.parse(text ?? ""));
  } catch {
    return undefined;
  }
}

const requestsIn = ({ spent }: Account): number => sum(spent, ({ requests }) => requests);

export class Accounts {
  private readonly store: Store;

  constructor(private readonly folder: string) {
    this.store = new Store(folder);
  }

  /** Of every conversation, deleted ones too. */
  async ids(): Promise<string[]> {
    const filed = (await readdir(join(this.folder, FOLDER)).catch(unlessMissing)) ?? [];
    const names = [...filed.map((name) => basename(name, ".json")), ...(await this.store.ids())];
    return [...new Set(names)].filter((id) => id !== FOLDER && Store.isId(id));
  }

  /** What is on file, and whether the log has more. A damaged account counts as none. Waiting for each of thousands of
   * small reads would take several times as long as making them. */
  peek(id: string): { filed: Filed | undefined; isBehind: boolean; isLost: boolean } {
    const text = existsSync(this.pathOf(id)) ? readFileSync(this.pathOf(id), "utf8") : undefined;
    const logBytes = this.store.sizeOf(id);
    const found = accountIn(text);
    return {
      filed: found && { ...found, id, store: this.folder },
      isBehind: logBytes !== undefined && logBytes !== found?.logBytes,
      isLost: text !== undefined && !found && logBytes === undefined,
    };
  }

  /** Undefined: nothing was spent. */
  async current(id: string): Promise<Filed | undefined> {
    const { filed, isBehind } = this.peek(id);
    const made = isBehind ? await this.fromLog(id) : undefined;
    if (!made) return filed;
    if (filed && (filed.isShort ?? requestsIn(made) < requestsIn(filed))) made.isShort = true;
    try {
      this.save(id, made);
    } catch {
      // The log still holds it all, and the next reader tries again.
    }
    return { ...made, id, store: this.folder };
  }

  /** Runs what deletes a conversation. The title goes with it. */
  async outlive(id: string, remove: () => Promise<void>): Promise<void> {
    const last = await this.current(id);
    await remove();
    if (last) this.save(id, account.parse({ ...last, title: undefined }));
  }

  private async fromLog(id: string): Promise<Account | undefined> {
    const logBytes = this.store.sizeOf(id);
    const records = await this.store.recordsOf(id, [
      "header",
      "setup",
      "title",
      "request",
      "response",
      "delegated",
      "moved",
    ]);
    if (logBytes === undefined || records.every(({ type }) => type !== "setup")) return undefined;
    const ledger = new Ledger(records, records.find((record) => record.type === "header")?.inheritedThrough ?? 0);
    const title = records.findLast((record) => record.type === "title")?.title ?? "Untitled";
    return accountOf(ledger, retentionsIn(records), { title, workspace: homeFolderIn(records) ?? "", logBytes });
  }

  private save(id: string, saved: Account): void {
    writePrivate(this.pathOf(id), JSON.stringify(saved));
  }

  private pathOf(id: string): string {
    return join(this.folder, FOLDER, `${id}.json`);
  }
}

const lastStepOf = ({ runs }: Account): number => runs.at(-1)?.times.at(-1) ?? 0;

/** Those of the newest conversations. */
export function pausesIn(accounts: readonly Account[], now: number): Pauses {
  return accounts
    .filter(({ runs }) => runs.length > 0)
    .sort((one, other) => lastStepOf(other) - lastStepOf(one))
    .slice(0, RECENT_CONVERSATIONS)
    .map((one) => ({
      ...pausesBetween(one.runs.flatMap(({ times }) => times)),
      endless: Number(now - lastStepOf(one) > ENDLESS_MS),
    }))
    .reduce(addPauses, NO_PAUSES);
}

/** How this user has paused in other conversations than `ownId`. */
export async function earlierPauses(folders: readonly string[], ownId: string): Promise<Pauses> {
  const listed = await Promise.all(
    folders.map(async (folder) => (await new Store(folder).list()).map((listing) => ({ ...listing, folder }))),
  );
  const recent = listed
    .flat()
    .filter(({ id }) => id !== ownId)
    .sort((one, other) => other.updatedAt - one.updatedAt)
    .slice(0, RECENT_CONVERSATIONS);
  const accounts = await pLimit(1).map(recent, ({ folder, id }) => new Accounts(folder).current(id));
  return pausesIn(
    accounts.filter((one) => one !== undefined),
    Date.now(),
  );
}

export interface Gathered {
  accounts: Filed[];
  /** How many logs are still to be read. */
  behind: number;
  /** How many conversations cost more than can still be read. */
  damaged: number;
}

/** Gives what is on file at once, and then more as it catches up with logs that are new or have grown. */
export async function* gatherAccounts(folders: readonly string[]): AsyncGenerator<Gathered> {
  const all = [];
  for (const accounts of folders.map((folder) => new Accounts(folder))) {
    for (const id of await accounts.ids()) {
      if (all.push({ accounts, id, ...accounts.peek(id) }) % READS_BETWEEN_YIELDS === 0) await yieldToOthers();
    }
  }
  const waiting = all.filter(({ isBehind }) => isBehind);
  for (let until = Date.now() + FIRST_WAIT_MS; ; until = Date.now() + UPDATE_MS) {
    for (let next; Date.now() < until && (next = waiting.pop());) next.filed = await next.accounts.current(next.id);
    yield {
      accounts: all.flatMap(({ filed }) => filed ?? []),
      behind: waiting.length,
      damaged: all.filter(({ isLost, filed }) => isLost || filed?.isShort).length,
    };
    if (waiting.length === 0) return;
  }
}
