// Carries steps out on disk. Nothing is removed recursively, and each path is checked once more just before it changes.
import { chmod, mkdir, rename, rmdir, symlink, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import pLimit from "p-limit";
import type { Blobs } from "../../log/blobs.ts";
import { sameVersion, type Version } from "../../log/changes.ts";
import { codeOf, messageOf } from "../../util/errors.ts";
import { sha256 } from "../../util/text.ts";
import { exactStatsOf, identityOnDisk, statsOf, versionAt, writeToDisk } from "../disk.ts";
import { withAncestors } from "../paths.ts";
import { onDisk } from "../raw-names.ts";
import type { OpenDocuments } from "../workspace.ts";
import { HOLDS_OTHER_FILES, identityIn, type Step } from "./plan.ts";

const OWNER_MAY_ALL = 0o700;
const FILES_AT_ONCE = 16;
const CHANGED_MEANWHILE = "it changed at that very moment";

export type Move = Pick<Step, "path" | "current" | "target" | "unsaved">;

/** A file is rewritten in place, unless that would also change another file that it has since been linked to. */
function mustGoFirst(current: Version, target: Version | undefined): boolean {
  if (current.type === "file" && target?.type === "file")
    return current.inode !== undefined && current.inode !== target.inode && target.mode !== undefined;
  return current.type !== "folder" || target?.type !== "folder";
}

/** Undefined also where an earlier phase has cleared the path. */
function presentVersion({ path, current, target }: Move): Version | undefined {
  const present = versionAt(path);
  const isExpected =
    present?.type === "folder"
      ? [current, target].some((one) => one?.type === "folder")
      : sameVersion(present, current) || sameVersion(present, target);
  if (present && !isExpected) throw new Error(CHANGED_MEANWHILE);
  return present;
}

/** A folder that a command made read-only would keep its files from being restored. */
async function openUp(move: Move): Promise<void> {
  const present = move.current?.type === "folder" ? presentVersion(move) : undefined;
  if (present?.type === "folder" && (present.mode & OWNER_MAY_ALL) !== OWNER_MAY_ALL)
    await chmod(onDisk(move.path), present.mode | OWNER_MAY_ALL);
}

async function clear(move: Move): Promise<void> {
  const present = presentVersion(move);
  if (present && mustGoFirst(present, move.target))
    await (present.type === "folder" ? rmdir : unlink)(onDisk(move.path));
}

async function put(move: Move, blobs: Blobs): Promise<void> {
  const { path, target } = move;
  if (!target) return;
  const present = presentVersion(move);
  if (!present && statsOf(path)) throw new Error("a file of the same name in another letter case is in the way");
  if (!exactStatsOf(dirname(path))?.isDirectory()) throw new Error("its folder is no longer one");
  if (target.type === "folder" && !present) await mkdir(onDisk(path), target.mode | OWNER_MAY_ALL);
  if (target.type === "link") await symlink(onDisk(target.target), onDisk(path));
  if (target.type !== "file" || sameVersion(present, target)) return;
  if (present?.type === "file" && present.hash === target.hash) await chmod(onDisk(path), target.mode ?? 0);
  else await writeToDisk(path, blobs.get(target.hash), { mode: target.mode });
}

/** Moves back something of which there is no copy. */
async function carry({ path, target }: Move, moves: readonly Move[]): Promise<void> {
  const source = moves.find(({ current }) => sameVersion(current, target))?.path ?? "";
  const stats = exactStatsOf(source);
  if (!stats || identityOnDisk(stats) !== identityIn(target) || statsOf(path)) throw new Error(CHANGED_MEANWHILE);
  await rename(onDisk(source), onDisk(path));
}

async function setFolderMode({ path, target }: Move): Promise<void> {
  if (target?.type === "folder" && !sameVersion(versionAt(path), target)) await chmod(onDisk(path), target.mode);
}

/**
 * What has room returns before anything goes, so that a crash in between leaves two copies and not none. So do the
 * folders that something is carried into.
 */
function inTwoWaves(moves: readonly Move[], arrivals: readonly Move[]): { early: Move[]; late: Move[] } {
  const awaited = new Set(arrivals.flatMap(({ path }) => withAncestors(path)));
  const inTheWay = new Set(moves.flatMap(({ path, current }) => (current && current.type !== "folder" ? path : [])));
  const hasRoom = ({ path }: Move): boolean => !withAncestors(path).some((one) => inTheWay.has(one)) && !statsOf(path);
  const early = new Set(moves.filter((move) => awaited.has(move.path) || hasRoom(move)));
  return { early: [...early], late: moves.filter((move) => !early.has(move)) };
}

const CAUSES: Record<string, string> = {
  EACCES: "permission was denied",
  EPERM: "permission was denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  ENOTEMPTY: HOLDS_OTHER_FILES,
};

/** Returns the paths that failed, and why. One failure stops no other path. */
export async function restore(
  moves: readonly Move[],
  blobs: Blobs,
  documents: OpenDocuments,
): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  const each = async (those: readonly Move[], act: (move: Move) => Promise<void>, atOnce = 1): Promise<void> => {
    const attempt = (move: Move): Promise<unknown> =>
      act(move).catch((error: unknown) => failures.set(move.path, CAUSES[codeOf(error) ?? ""] ?? messageOf(error)));
    await pLimit(atOnce).map(
      those.filter(({ path }) => !failures.has(path)),
      attempt,
    );
  };
  // Folders one by one, outermost first. Files wait mostly for the disk, and only hard links depend on each other.
  const putAll = async (those: readonly Move[], act: (move: Move) => Promise<void>): Promise<void> => {
    const standsAlone = ({ target }: Move): boolean => target?.type === "file" && target.inode === undefined;
    await each(
      those.filter((move) => !standsAlone(move)),
      act,
    );
    await each(those.filter(standsAlone), act, FILES_AT_ONCE);
  };
  const inEditor = async ({ path, current, target }: Move): Promise<void> => {
    const unsaved = await documents.unsavedText(path);
    if (!unsaved || target?.type !== "file" || !sameVersion(current, { type: "file", hash: sha256(unsaved.text) }))
      throw new Error(CHANGED_MEANWHILE);
    await unsaved.replace(String(blobs.get(target.hash)));
  };
  const isCarried = ({ current, target }: Move): boolean => current?.type === "unkept" || target?.type === "unkept";
  const outermostFirst = moves
    .filter((move) => !move.unsaved && !isCarried(move))
    .sort((one, other) => one.path.length - other.path.length);
  const arrivals = moves.filter(({ target }) => target?.type === "unkept");
  const { early, late } = inTwoWaves(outermostFirst, arrivals);
  await each(outermostFirst, openUp);
  await putAll(early, (move) => clear(move).then(() => put(move, blobs)));
  await each(arrivals, (move) => carry(move, moves));
  await each(late.toReversed(), clear);
  await putAll(late, (move) => put(move, blobs));
  await each(outermostFirst.toReversed(), setFolderMode);
  await each(
    moves.filter(({ unsaved }) => unsaved),
    inEditor,
  );
  return failures;
}
