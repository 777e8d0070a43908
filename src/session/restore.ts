// Puts files back as they were at a message, from the versions that edits and commands left in the log.
import type { FileChange } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { sha256 } from "../util/text.ts";
import type { Files } from "../workspace/files.ts";
import { listText } from "./context/notes.ts";

export interface NetChange extends FileChange {
  /** Somebody else changed the file between two of the agent's changes. */
  interleaved: boolean;
}

/** Each file's first and last version since a record. Rewound changes count: they may still be on disk. */
export function changesSince({ records }: Conversation, since: number): NetChange[] {
  const byPath = new Map<string, NetChange>();
  for (const record of records) {
    if (record.id < since || (record.type !== "result" && record.type !== "restored")) continue;
    for (const change of record.changes ?? []) {
      const earlier = byPath.get(change.path);
      const interleaved = earlier !== undefined && (earlier.interleaved || earlier.after !== change.before);
      byPath.set(change.path, { ...change, before: earlier ? earlier.before : change.before, interleaved });
    }
  }
  return [...byPath.values()].filter(({ before, after }) => before !== after);
}

export interface Restoration {
  path: string;
  version: string | undefined;
  /** Restoring would overwrite something that the agent did not write. */
  overwritesUser: boolean;
}

export async function planRestore(conversation: Conversation, files: Files, message: number): Promise<Restoration[]> {
  const plan: Restoration[] = [];
  for (const { path, before, after, interleaved } of changesSince(conversation, message)) {
    const bytes = await files.read(path);
    const current = bytes && sha256(bytes);
    if (current !== before) plan.push({ path, version: before, overwritesUser: interleaved || current !== after });
  }
  return plan;
}

/** What it overwrites is kept as a blob first. */
export async function restore(conversation: Conversation, files: Files, plan: readonly Restoration[]): Promise<void> {
  const { blobs } = conversation;
  const changes: FileChange[] = [];
  try {
    for (const { path, version } of plan) {
      const current = await files.read(path);
      const before = current && blobs.put(current);
      await (version ? files.write(path, await blobs.get(version)) : files.remove(path));
      changes.push({ path, before, after: version });
    }
  } finally {
    if (changes.length > 0) {
      conversation.append({ type: "restored", changes });
      const paths = listText(changes.map(({ path }) => path));
      conversation.append({ type: "note", text: `The user put these files back to an earlier version:\n${paths}` });
    }
  }
}
