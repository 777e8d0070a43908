// Files as the client's user sees them. The protocol does not tell which are unsaved, so one is if it was never on disk.
import { readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import {
  BOM,
  isText,
  isWithin,
  normalised,
  withoutBom,
  type OpenDocuments,
  type RecordOf,
  type Session,
  type UnsavedText,
} from "../../session/index.ts";
import { unlessAborted } from "../../util/async.ts";
import { memoised } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { digest, sha256 } from "../../util/text.ts";

/** Nobody edits a larger file by hand, and each would be sent whole. */
const MAX_BYTES = 2_000_000;
/** How long a client gets to load what another program has written. */
const RELOAD_MS = 1000;
const POLL_MS = 50;
const ANSWER_MS = 5000;
const NOT_FOUND = acp.RequestError.resourceNotFound().code;

interface Reach {
  client: acp.AgentContext;
  session: Session;
}

/** What a buffer may hold only because the client has yet to load the file again. */
interface Lag {
  /** When the buffer was last seen to match the disk. */
  since: number;
  versions: Set<string>;
}

type JournalledChange = RecordOf<"changed">["changes"][number] & { isByCommand: boolean };

const versionOf = (text: string): string => digest(normalised(withoutBom(text)));

async function answered<Result>(request: Promise<Result>): Promise<Result> {
  const outcome = await unlessAborted(
    request.then((result) => ({ result })),
    AbortSignal.timeout(ANSWER_MS),
  );
  if (!outcome) throw new Error("it did not answer");
  return outcome.result;
}

const read = async ({ client, session }: Reach, path: string): Promise<string> =>
  (await answered(client.request(acp.methods.client.fs.readTextFile, { sessionId: session.id, path }))).content;

const refusing = (text: string, why: string): UnsavedText => ({ text, replace: () => Promise.reject(new Error(why)) });

/** The sessions of a workspace share it, and any open one serves to reach the client. */
export class ClientFiles implements OpenDocuments {
  readonly sessions = new Map<string, Reach>();
  private readonly lagOf = memoised<string, Lag>(() => ({ since: 0, versions: new Set() }));

  constructor(
    private readonly folder: string,
    private readonly capabilities: acp.FileSystemCapabilities | undefined,
  ) {}

  async unsavedText(path: string, mayWait = true): Promise<UnsavedText | undefined> {
    const reach = [...this.sessions.values()].at(-1);
    if (!this.capabilities?.readTextFile || !reach) return undefined;
    const stats = await stat(path).catch(() => undefined);
    if (stats && !(stats.isFile() && stats.size <= MAX_BYTES)) return undefined;
    const bytes = stats ? await readFile(path).catch(() => undefined) : Buffer.alloc(0);
    if (!bytes || !isText(bytes)) return undefined;
    const saved = String(bytes);
    let content: string;
    try {
      content = await read(reach, path);
    } catch (error) {
      // A client may refuse what lies outside its project.
      if (!stats || !isWithin(this.folder, path) || (error as acp.RequestError).code === NOT_FOUND) return undefined;
      return refusing(
        saved,
        `The editor could not give ${path} (${messageOf(error)}). It may hold unsaved text, so nothing changed.`,
      );
    }
    if (this.isOrWasSaved(path, versionOf(content), versionOf(saved))) return undefined;
    if (mayWait && Date.now() - (stats?.ctimeMs ?? 0) < RELOAD_MS)
      return sleep(RELOAD_MS).then(() => this.unsavedText(path, false));
    const text = (saved.startsWith(BOM) ? BOM : "") + withoutBom(content);
    const askToSave = (why: string): UnsavedText =>
      refusing(text, `${path} has unsaved changes in the editor${why}. Ask the user to save it.`);
    if (!this.capabilities.writeTextFile) return askToSave("");
    const { isByCommand, after } = this.changesOnDisk(path).at(-1) ?? {};
    if (isByCommand && after?.type === "file" && after.hash === sha256(bytes))
      return askToSave(", which may lack what a command wrote to the file");
    return { text, replace: (next) => this.write(reach, path, content, withoutBom(next)) };
  }

  hasOtherUnsavedChanges(): boolean {
    return false;
  }

  private isOrWasSaved(path: string, held: string, saved: string): boolean {
    const lag = this.lagOf(path);
    if (held === saved) Object.assign(lag, { since: Date.now(), versions: new Set() });
    const textOf = (hash: string): Buffer | undefined =>
      [...this.sessions.values()].map(({ session }) => session.log.blobs.find(hash)).find(Boolean);
    return (
      lag.versions.add(saved).has(held) ||
      this.changesOnDisk(path).some(
        ({ before }) => before?.type === "file" && versionOf(String(textOf(before.hash))) === held,
      )
    );
  }

  /** Those that the client has not been seen to load. */
  private changesOnDisk(path: string): JournalledChange[] {
    return [...this.sessions.values()]
      .flatMap(({ session }) => session.log.records.filter((record) => record.type === "changed"))
      .filter(({ at }) => at >= this.lagOf(path).since)
      .sort((one, other) => one.at - other.at)
      .flatMap(({ changes, during }) =>
        changes.flatMap((change) =>
          change.path === path && !change.unsaved ? { ...change, isByCommand: during !== undefined } : [],
        ),
      );
  }

  private async write(reach: Reach, path: string, before: string, content: string): Promise<void> {
    const params = { sessionId: reach.session.id, path, content };
    await answered(reach.client.request(acp.methods.client.fs.writeTextFile, params)).catch((error: unknown) => {
      throw new Error(`The editor did not take the change to ${path} (${messageOf(error)}).`);
    });
    // A client may answer before its buffer has changed, and the next edit starts from that.
    const isBehind = async (): Promise<boolean> => (await read(reach, path).catch(() => content)) === before;
    for (let ms = 0; content !== before && ms < RELOAD_MS && (await isBehind()); ms += POLL_MS) await sleep(POLL_MS);
  }
}
