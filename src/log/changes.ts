// The journal's vocabulary: what a path held, and how that changed.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { blobHash } from "./content.ts";

const version = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("file"),
    hash: blobHash,
    /** Permission bits. Absent for unsaved text, and in what format 1 recorded. */
    mode: z.int().optional(),
    /** Only for a file with several hard links. */
    inode: z.number().optional(),
  }),
  z.object({ type: z.literal("link"), target: z.string() }),
  z.object({ type: z.literal("folder"), mode: z.int() }),
  /** Something of which no copy is kept. */
  z.object({
    type: z.literal("unkept"),
    why: z.enum(["large", "ignored", "unreadable", "special", "full", "outside"]),
    /** What it is known by wherever it is moved, so that it can be moved back. */
    identity: z.string().optional(),
  }),
]);
export type Version = z.infer<typeof version>;

export const fileChange = z.object({
  path: z.string(),
  /** A missing side means that nothing was there. */
  before: version.optional(),
  after: version.optional(),
  /** The path that the content was moved from. Null: from a place that is not tracked, so this is the only copy. */
  movedFrom: z.string().nullable().optional(),
  /** What the files that it was copied from held at the time, as far as that is known. */
  originals: z.array(blobHash).optional(),
  /** It was made in the editor's unsaved text, and not on disk. */
  unsaved: z.boolean().optional(),
  /** What the disk held meanwhile. While it still does, unsaved text that is gone was discarded and not saved. */
  onDisk: version.optional(),
  /** A rewind's change takes back those of this record and after. */
  undoes: z.int().optional(),
});
export type FileChange = z.infer<typeof fileChange>;

/** "unknown": it changed while a command ran, which any other program could have done too. */
export const author = z.enum(["agent", "user", "unknown", "rewind"]);
export type Author = z.infer<typeof author>;

export function sameVersion(one: Version | undefined, other: Version | undefined): boolean {
  if (one?.type !== "file" || other?.type !== "file") return isDeepStrictEqual(one, other);
  return one.hash === other.hash && (one.mode === undefined || other.mode === undefined || one.mode === other.mode);
}

export type ChangeKind = "created" | "changed" | "deleted";

export const kindOfChange = ({ before, after }: { before?: object; after?: object }): ChangeKind =>
  before ? (after ? "changed" : "deleted") : "created";

/** Lists of changed files leave these out: the files in them say more. */
export const isFolderChange = ({ before, after }: Pick<FileChange, "before" | "after">): boolean =>
  [before, after].every((side) => !side || side.type === "folder");

/** Keeps each file's first and last version, by path. A file that is back as it was drops out. */
export function addUp(net: Map<string, FileChange>, changes: readonly FileChange[]): void {
  for (const { path, before, after } of changes) {
    const change = { path, before, ...net.get(path), after };
    const isUndone = sameVersion(change.before, after) && after?.type !== "unkept";
    if (isUndone || isFolderChange(change)) net.delete(path);
    else net.set(path, change);
  }
}
