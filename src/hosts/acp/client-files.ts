// Files as the client's user sees them. The protocol does not tell which are unsaved, so one is if it was never on disk.
import { readFile, stat } from "node:fs/promises";
import * as acp from "@agentclientprotocol/sdk";
import { BOM, isText, normalised, withoutBom, type OpenDocuments } from "../../session/index.ts";
import { memoised } from "../../util/collections.ts";
import { digest } from "../../util/text.ts";

/** Nobody edits a larger file by hand, and each would be sent whole. */
const MAX_BYTES = 2_000_000;

interface Reach {
  client: acp.AgentContext;
  sessionId: string;
}

/** The sessions of a workspace share it, and any open one serves to reach the client. */
export class ClientFiles implements OpenDocuments {
  readonly sessions = new Map<string, acp.AgentContext>();

  /** By path, the digests of what has been on disk. A client may not yet have loaded what was just written there. */
  private readonly savedVersions = memoised<string, Set<string>>(() => new Set());

  constructor(private readonly capabilities: acp.FileSystemCapabilities | undefined) {}

  async unsavedText(path: string): ReturnType<OpenDocuments["unsavedText"]> {
    const [sessionId, client] = [...this.sessions].at(-1) ?? [];
    if (!this.capabilities?.readTextFile || !sessionId || !client) return undefined;
    const stats = await stat(path).catch(() => undefined);
    const bytes = stats?.isFile() && stats.size <= MAX_BYTES ? await readFile(path).catch(() => undefined) : undefined;
    if (!bytes || !isText(bytes)) return undefined;
    // A client may refuse what lies outside its project.
    const read = await client.request(acp.methods.client.fs.readTextFile, { sessionId, path }).catch(() => undefined);
    const saved = String(bytes);
    const versionOf = (text: string): string => digest(normalised(withoutBom(text)));
    const known = this.savedVersions(path).add(versionOf(saved));
    if (!read || known.has(versionOf(read.content))) return undefined;
    return {
      text: (saved.startsWith(BOM) ? BOM : "") + withoutBom(read.content),
      replace: (text) => this.write({ client, sessionId }, path, withoutBom(text)),
    };
  }

  hasOtherUnsavedChanges(): boolean {
    return false;
  }

  private async write({ client, sessionId }: Reach, path: string, content: string): Promise<void> {
    if (!this.capabilities?.writeTextFile)
      throw new Error(`${path} has unsaved changes in the editor. Ask the user to save it.`);
    await client.request(acp.methods.client.fs.writeTextFile, { sessionId, path, content });
  }
}
