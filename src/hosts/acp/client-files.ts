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
  type Session,
} from "../../session/index.ts";
import { memoised } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { digest } from "../../util/text.ts";

/** Nobody edits a larger file by hand, and each would be sent whole. */
const MAX_BYTES = 2_000_000;
/** How long a client gets to load what another program has written. */
const RELOAD_MS = 1000;
const NOT_FOUND = acp.RequestError.resourceNotFound().code;

interface Reach {
  client: acp.AgentContext;
  session: Session;
}

const versionOf = (text: string): string => digest(normalised(withoutBom(text)));

/** The sessions of a workspace share it, and any open one serves to reach the client. */
export class ClientFiles implements OpenDocuments {
  readonly sessions = new Map<string, Reach>();

  /** By path, the digests of what has been seen on disk. A client may not yet have loaded what was just written there. */
  private readonly savedVersions = memoised<string, Set<string>>(() => new Set());

  constructor(
    private readonly folder: string,
    private readonly capabilities: acp.FileSystemCapabilities | undefined,
  ) {}

  async unsavedText(path: string, mayWait = true): ReturnType<OpenDocuments["unsavedText"]> {
    const reach = [...this.sessions.values()].at(-1);
    if (!this.capabilities?.readTextFile || !reach) return undefined;
    const stats = await stat(path).catch(() => undefined);
    if (stats && !(stats.isFile() && stats.size <= MAX_BYTES)) return undefined;
    const bytes = stats ? await readFile(path).catch(() => undefined) : Buffer.alloc(0);
    if (!bytes || !isText(bytes)) return undefined;
    const saved = String(bytes);
    const known = this.savedVersions(path).add(versionOf(saved));
    let content: string;
    try {
      ({ content } = await reach.client.request(acp.methods.client.fs.readTextFile, {
        sessionId: reach.session.id,
        path,
      }));
    } catch (error) {
      // A client may refuse what lies outside its project.
      if (!stats || !isWithin(this.folder, path) || (error as acp.RequestError).code === NOT_FOUND) return undefined;
      const why = `The editor could not give ${path} (${messageOf(error)}). It may hold unsaved text, so nothing changed.`;
      return { text: saved, replace: () => Promise.reject(new Error(why)) };
    }
    if (known.has(versionOf(content)) || this.wasReplaced(path, versionOf(content))) return undefined;
    const ageMs = Date.now() - (stats?.ctimeMs ?? 0);
    if (mayWait && ageMs < RELOAD_MS) return sleep(RELOAD_MS).then(() => this.unsavedText(path, false));
    return {
      text: (saved.startsWith(BOM) ? BOM : "") + withoutBom(content),
      replace: (text) => this.write(reach, path, withoutBom(text)),
    };
  }

  hasOtherUnsavedChanges(): boolean {
    return false;
  }

  /** Whether the journal knows this version from the disk, as after a command changed a file that was never read. */
  private wasReplaced(path: string, version: string): boolean {
    return [...this.sessions.values()].some(({ session: { log } }) =>
      log.records
        .flatMap((record) => (record.type === "changed" ? record.changes : []))
        .filter((change) => change.path === path && !change.unsaved)
        .some(({ before }) => before?.type === "file" && versionOf(String(log.blobs.find(before.hash))) === version),
    );
  }

  private async write({ client, session }: Reach, path: string, content: string): Promise<void> {
    if (!this.capabilities?.writeTextFile)
      throw new Error(`${path} has unsaved changes in the editor. Ask the user to save it.`);
    await client.request(acp.methods.client.fs.writeTextFile, { sessionId: session.id, path, content });
  }
}
