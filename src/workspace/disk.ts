// Reading what a path holds, and replacing a file's content without harm to anything else about it.
import { randomUUID } from "node:crypto";
import { closeSync, constants, lstatSync, openSync, readFileSync, realpathSync, type Stats } from "node:fs";
import { chmod, link, open, readFile, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import stubborn from "stubborn-fs";
import type { Version } from "../log/changes.ts";
import { codeOf, unlessMissing } from "../util/errors.ts";
import { MAX_FILE_BYTES, megabytes } from "../util/limits.ts";
import { sha256 } from "../util/text.ts";
import { linkTarget, nameFrom, onDisk } from "./raw-names.ts";

/** Windows refuses a rename while a virus scanner has the file open. */
const renameOver = stubborn.retry.rename({ timeout: process.platform === "win32" ? 5000 : 0 });

export const permissionsOf = ({ mode }: Pick<Stats, "mode">): number => mode & 0o7777;

export const fileVersion = (hash: string, stats: Pick<Stats, "mode" | "nlink" | "ino">): Version => ({
  type: "file",
  hash,
  mode: permissionsOf(stats),
  ...(stats.nlink > 1 && { inode: stats.ino }),
});

/** An inode alone is given out again. Not every file system tells when one was made. */
export const identityOnDisk = ({ ino, birthtimeMs }: Pick<Stats, "ino" | "birthtimeMs">): string | undefined =>
  birthtimeMs > 0 ? `${ino}@${birthtimeMs}` : undefined;

/** Of the path itself, and not of what it links to. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    unlessMissing(error);
    return undefined;
  }
}

/** It neither follows a link nor waits on a pipe that has taken the file's place meanwhile. */
export function bytesAt(path: string): Buffer {
  const descriptor = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

const realPath = (path: string): string => nameFrom(realpathSync.native(onDisk(path), "buffer"));

/** Undefined too where the path only seems to exist: through a linked folder, or in another letter case. */
export function exactStatsOf(path: string): Stats | undefined {
  const stats = statsOf(path);
  const checked = stats?.isSymbolicLink() ? dirname(path) : path;
  return stats && realPath(checked) === checked ? stats : undefined;
}

/** What a path holds now. `keep` is given a file's bytes, and returns their hash. */
export function versionAt(path: string, keep: (bytes: Buffer) => string = sha256): Version | undefined {
  let stats: Stats | undefined;
  let bytes: Buffer;
  try {
    stats = exactStatsOf(path);
    if (!stats) return undefined;
    if (stats.isSymbolicLink()) return { type: "link", target: linkTarget(path) };
    if (stats.isDirectory()) return { type: "folder", mode: permissionsOf(stats) };
    if (!stats.isFile()) return { type: "unkept", why: "special" };
    if (stats.size > MAX_FILE_BYTES) return { type: "unkept", why: "large" };
    bytes = bytesAt(path);
  } catch (error) {
    return codeOf(error) === "ELOOP" ? undefined : { type: "unkept", why: "unreadable" };
  }
  return fileVersion(keep(bytes), stats);
}

/** Undefined where there is no such file. Throws unless it is a regular file within the limit. */
export async function readableStats(path: string): Promise<Stats | undefined> {
  const stats = await stat(path).catch(unlessMissing);
  if (stats && !stats.isFile()) throw new Error(`${path} is not a regular file.`);
  if (stats && stats.size > MAX_FILE_BYTES) {
    throw new Error(
      `${path} is ${megabytes(stats.size)}, over the limit of ${megabytes(MAX_FILE_BYTES)}. Use search or shell.`,
    );
  }
  return stats;
}

export const readFromDisk = async (path: string): Promise<Buffer | undefined> =>
  (await readableStats(path)) && readFile(path);

/** Outermost first. */
export function missingFolders(folder: string): string[] {
  return statsOf(folder) || dirname(folder) === folder ? [] : [...missingFolders(dirname(folder)), folder];
}

async function fill(
  path: string | Buffer,
  flags: string,
  bytes: Buffer,
  mode: number | undefined,
  replaces: boolean,
): Promise<Stats> {
  const file = await open(path, flags, mode);
  try {
    await file.writeFile(bytes);
    await file.truncate(bytes.length);
    // Only the owner may set a mode, so one that is already right is left.
    if (mode !== undefined && permissionsOf(await file.stat()) !== mode) await file.chmod(mode);
    // Or a power cut could leave neither the old content nor the new.
    if (replaces) await file.datasync();
    return await file.stat();
  } finally {
    await file.close();
  }
}

interface Writing {
  /** Else the file keeps its own, or a new one gets the usual. */
  mode?: number;
  /** Given the finished copy, just before anything changes at the path. Throwing calls the write off. */
  onReady?: (stats: Stats) => void;
}

/**
 * A file is never half-written, and keeps its hard links, owner and extended attributes. Renaming gives the first and
 * writing in place the second, so a finished copy holds the path while the original is rewritten under another name.
 */
export async function writeToDisk(path: string, bytes: Buffer, { mode, onReady }: Writing = {}): Promise<void> {
  const sibling = (): string | Buffer => onDisk(join(dirname(path), `.simmer-${randomUUID().slice(0, 8)}.tmp`));
  const [target, copy, original, existing] = [onDisk(path), sibling(), sibling(), statsOf(path)];
  const wanted = mode ?? (existing && permissionsOf(existing));
  try {
    const stats = await fill(copy, "wx", bytes, wanted, existing !== undefined);
    onReady?.(stats);
    // A file system without hard links has nothing for the original to keep.
    const isLinked =
      existing &&
      (await link(target, original).then(
        () => true,
        () => false,
      ));
    await renameOver(copy, target);
    if (!isLinked) return;
    if (!(existing.mode & constants.S_IWUSR)) await chmod(original, permissionsOf(existing) | constants.S_IWUSR);
    await fill(original, "r+", bytes, wanted, true);
    // Somebody may have saved over the copy meanwhile.
    const holder = statsOf(path);
    if (holder?.ino === stats.ino && holder.mtimeMs === stats.mtimeMs) await renameOver(original, target);
  } finally {
    await Promise.all([copy, original].map((name) => rm(name, { force: true })));
  }
}
