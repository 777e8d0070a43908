// Brings a worktree's changes to the user's folder. A file that they have changed meanwhile is merged, or else left.
import { rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Blobs } from "../../log/blobs.ts";
import { sameVersion, type FileChange, type Version } from "../../log/changes.ts";
import { pacer } from "../../util/async.ts";
import { MAX_FILE_BYTES, megabytes } from "../../util/limits.ts";
import { missingFolders, statsOf, versionAt } from "../disk.ts";
import { isBlob } from "../git.ts";
import { foldersAbove, isWithin } from "../paths.ts";
import { onDisk } from "../raw-names.ts";
import type { LeftFile } from "../rewind/file-rewind.ts";
import { restore, type Move } from "../rewind/restore.ts";
import type { Entry, PendingChange } from "./baseline.ts";
import type { Worktree } from "./worktree.ts";

const LINK = "120000";
const EXECUTABLE = "100755";
const FOLDER: Version = { type: "folder", mode: 0o755 };

export interface Conflict extends LeftFile {
  /** Both versions can be put in the file, between conflict markers. */
  isMarkable: boolean;
}

/** Those files are left for later, get both versions between markers, or are settled as the user has them. */
export type Resolution = "leave" | "mark" | "keepMine";

/** Undefined: apply nothing. */
export type OnConflicts = (conflicts: Conflict[], others: number) => Promise<Resolution | undefined>;

export interface Applied {
  changes: FileChange[];
  marked: string[];
  ignored: string[];
  left: LeftFile[];
}

interface Verdict {
  change: PendingChange;
  /** With a conflict too, it writes markers. With neither, the user has this change already. */
  move?: Move;
  conflict?: string;
}

function bytesOf(version: Version | undefined, blobs: Blobs): Buffer | undefined {
  if (version?.type === "link") return Buffer.from(onDisk(version.target));
  return version?.type === "file" ? blobs.get(version.hash) : undefined;
}

function holds(version: Version | undefined, entry: Entry | undefined, blobs: Blobs): boolean {
  if (!version || !entry) return !version && !entry;
  return (version.type === "link") === (entry.mode === LINK) && isBlob(bytesOf(version, blobs), entry.id);
}

/** The user's permissions and hard links stay, unless the worktree changed whether the file can be run. */
function withUsersMode(hash: string, current: Version & { type: "file" }, { before, after }: PendingChange): Version {
  const { mode } = current;
  if (mode === undefined || !before || before.mode === after?.mode) return { ...current, hash };
  return { ...current, hash, mode: after?.mode === EXECUTABLE ? mode | ((mode & 0o444) >> 2) : mode & ~0o111 };
}

async function judge(change: PendingChange, { site, home, baseline }: Worktree, blobs: Blobs): Promise<Verdict> {
  const keep = (bytes: Buffer | string): string => blobs.put(bytes);
  const path = join(site.top, change.name);
  const open = await home.documents.unsavedText(path);
  const current: Version | undefined = open ? { type: "file", hash: keep(open.text) } : versionAt(path, keep);
  const theirs = change.after && versionAt(join(site.folder, change.name), keep);
  const refuse = (conflict: string): Verdict => ({ change, conflict });
  const moveTo = (target: Version | undefined): Verdict =>
    sameVersion(current, target)
      ? { change }
      : { change, move: { path, current, target, unsaved: open !== undefined } };

  if (theirs?.type === "folder") return refuse("it is a git repository of its own");
  if (theirs?.type === "unkept" || current?.type === "unkept")
    return refuse(`it cannot be read, or is over ${megabytes(MAX_FILE_BYTES)}`);
  if (!holds(theirs, change.after, blobs)) return refuse("it is still changing in the worktree");
  if (home.documents.hasOtherUnsavedChanges(path) || (open && theirs?.type !== "file"))
    return refuse("it has unsaved changes in the editor");
  if (holds(current, change.before, blobs) || holds(current, change.after, blobs))
    return moveTo(
      current?.type === "file" && theirs?.type === "file" ? withUsersMode(theirs.hash, current, change) : theirs,
    );
  if (!current) return refuse("you have deleted it");
  if (current.type === "folder") return refuse("you have a folder of that name");
  if (!theirs) return refuse("you have changed it, and the worktree deletes it");

  const [yours, other] = [bytesOf(current, blobs), bytesOf(theirs, blobs)];
  const base = change.before ? await baseline.contentOf(change.before) : Buffer.alloc(0);
  if (current.type !== "file" || theirs.type !== "file" || !yours || !other || ![yours, base, other].every(isMergeable))
    return refuse("both have changed it, and it is not text");
  const { merged, isClean } = await baseline.merge(...withSameLineEnds(yours, base, other));
  const verdict = moveTo(withUsersMode(keep(merged), current, change));
  return isClean ? verdict : { ...verdict, conflict: "both have changed the same lines" };
}

/** Git merges lines in any encoding that has no NUL. */
const isMergeable = (bytes: Buffer): boolean => !bytes.includes(0);

/** Undefined: it has none, or several kinds. */
function soleLineEndOf(bytes: Buffer): string | undefined {
  const kinds = new Set(bytes.toString("latin1").match(/\r\n?|\n/g));
  return kinds.size === 1 ? [...kinds][0] : undefined;
}

/** A side that was saved with other line ends has not changed every line. Its line ends win. */
function withSameLineEnds(yours: Buffer, base: Buffer, theirs: Buffer): [Buffer, Buffer, Buffer] {
  const [own, first, other] = [yours, base, theirs].map(soleLineEndOf);
  if (!own || !first || !other) return [yours, base, theirs];
  const converted = (bytes: Buffer): Buffer =>
    Buffer.from(bytes.toString("latin1").replace(/\r\n?|\n/g, own === first ? other : own), "latin1");
  return [converted(yours), converted(base), converted(theirs)];
}

async function judgeAll(changes: readonly PendingChange[], worktree: Worktree, blobs: Blobs): Promise<Verdict[]> {
  const [verdicts, pace] = [[] as Verdict[], pacer()];
  for (const change of changes) {
    await pace();
    verdicts.push(await judge(change, worktree, blobs));
  }
  return verdicts;
}

async function removeEmptiedFolders(moves: readonly Move[], worktree: Worktree): Promise<void> {
  const { top } = worktree.site;
  const above = foldersAbove(moves.flatMap(({ path, target }) => (target ? [] : path)));
  const gone = [...above].filter((one) => isWithin(top, one) && !statsOf(worktree.counterpartOf(one))?.isDirectory());
  // One that holds files of the user's stays.
  for (const folder of gone.sort((one, other) => other.length - one.length))
    await rmdir(onDisk(folder)).catch(() => undefined);
}

/** Adds to `outcome`, and returns the changes that are now at home. */
async function carryOut(
  verdicts: readonly Verdict[],
  resolution: Resolution,
  { worktree, blobs, outcome }: { worktree: Worktree; blobs: Blobs; outcome: Applied },
): Promise<PendingChange[]> {
  const marks = resolution === "mark";
  const moves = verdicts.flatMap(({ move, conflict }) => (move && (marks || !conflict) ? move : []));
  const folders = new Set(moves.flatMap(({ path, target }) => (target ? missingFolders(dirname(path)) : [])));
  const making = [...folders].map((path): Move => ({ path, current: undefined, target: FOLDER, unsaved: false }));
  const failures = await restore([...making, ...moves], blobs, worktree.home.documents);
  await removeEmptiedFolders(moves, worktree);
  return verdicts.flatMap(({ change, move, conflict }) => {
    if (conflict && resolution === "keepMine") return change;
    const why = marks && move ? failures.get(move.path) : (conflict ?? failures.get(move?.path ?? ""));
    if (why) outcome.left.push({ name: change.name, why });
    else if (move) outcome.changes.push({ path: move.path, before: move.current, after: move.target });
    if (conflict && !why) outcome.marked.push(change.name);
    return why ? [] : change;
  });
}

/** `blobs` keeps every version that it replaces. Undefined: the user called it off. */
export async function applyWorktree(
  worktree: Worktree,
  blobs: Blobs,
  onConflicts: OnConflicts,
): Promise<Applied | undefined> {
  const [unsaved] = await worktree.unsavedNames();
  if (unsaved) throw new Error(`The worktree's ${unsaved} has unsaved changes. Save or discard them first.`);
  const foreseen = await worktree.oneAtATime(async () => judgeAll(await worktree.changesNow(), worktree, blobs));
  // A folder whose files are deleted makes way, or else those files are the conflict.
  const makingWay = foldersAbove(foreseen.flatMap(({ change }) => (change.after ? [] : change.name)));
  const conflicts = foreseen.flatMap(({ change: { name }, conflict: why, move }) =>
    why && !makingWay.has(name) ? { name, why, isMarkable: move !== undefined } : [],
  );
  const choice = conflicts.length > 0 ? await onConflicts(conflicts, foreseen.length - conflicts.length) : "leave";
  if (!choice) return undefined;

  const changes = foreseen.map(({ change }) => change);
  const paths = changes.map(({ name }) => join(worktree.site.top, name));
  return worktree.oneAtATime(() =>
    worktree.home.changing(paths, async () => {
      const outcome: Applied = { changes: [], marked: [], left: [], ignored: await worktree.ignored() };
      // Deletions go first, since a file may take the place of a folder, or a folder that of a file.
      for (const wave of [changes.filter(({ after }) => !after), changes.filter(({ after }) => after)]) {
        const verdicts = await judgeAll(wave, worktree, blobs);
        await worktree.baseline.advance(await carryOut(verdicts, choice, { worktree, blobs, outcome }));
      }
      return outcome;
    }),
  );
}
