// What a rewind can put back without destroying anything. Each path goes back through its own changes, newest first,
// and stops at the first that it must not take back. Paths then hold each other back: the end of a move stays while its
// start cannot return, and a folder stays while anything in it does.
import { dirname, join } from "node:path";
import { sameVersion, type FileChange, type Version } from "../../log/changes.ts";
import { pacer } from "../../util/async.ts";
import { listAt } from "../../util/collections.ts";
import { MAX_FILE_BYTES, megabytes, SMALL_FILE_BYTES } from "../../util/limits.ts";
import { sha256 } from "../../util/text.ts";
import { mayHoldCopy } from "../copies.ts";
import type { JournalEntry } from "../journal.ts";
import { foldersAbove, withAncestors } from "../paths.ts";

/** One path's way back. */
export interface Step {
  path: string;
  current: Version | undefined;
  target: Version | undefined;
  /** The changes that it takes back, newest first. */
  undone: JournalEntry[];
  /** The text is unsaved in the editor, and goes back there. */
  unsaved: boolean;
}

export interface Plan {
  steps: Map<string, Step>;
  /** Why each other path keeps all or some of its changes. */
  left: Map<string, string>;
}

/** The files as they are now. */
export interface Survey {
  histories: ReadonlyMap<string, readonly JournalEntry[]>;
  versionAt: (path: string) => Version | undefined;
  namesIn: (folder: string) => readonly string[];
  unsaved: ReadonlySet<string>;
  hasCopy: (hash: string) => boolean;
  /** For each command that a change may be a copy by, the paths that it may have copied. */
  originalsOf: (entry: JournalEntry) => string[][];
}

export interface Wishes {
  /** Paths that stay as they are, and why. */
  kept: ReadonlyMap<string, string>;
  /** Paths that go back over the changes of others too. */
  overwritten: ReadonlySet<string>;
}

export const CHANGED_BY_OTHERS = "you or another conversation changed it";
const HAS_UNSAVED_TEXT = "it has unsaved changes in the editor";
export const HOLDS_OTHER_FILES = "it holds files that are ignored, or not taken back";

const UNKEPT: Record<Extract<Version, { type: "unkept" }>["why"], string> = {
  large: `no copy is kept of a file over ${megabytes(MAX_FILE_BYTES)}`,
  ignored: `no copy is kept of an ignored folder, or an ignored file over ${megabytes(SMALL_FILE_BYTES)}`,
  unreadable: "it could not be read, so no copy was kept",
  special: "it is not a regular file, a link or a folder",
  outside: "no copy is kept of what a command removes outside the workspace",
  full: "the workspace is too large for a copy of every file",
};

const USUAL_FOLDER_MODE = 0o755;
const EMPTY_FILE = sha256("");

const hashOf = (version: Version | undefined): string | undefined =>
  version?.type === "file" && version.hash !== EMPTY_FILE ? version.hash : undefined;

/** Two things of which no copy is kept are not known to be the same. */
const isAt = (state: Version | undefined, version: Version | undefined): boolean =>
  sameVersion(state, version) && version?.type !== "unkept";

interface Walk extends Step {
  /** Why it goes no further back. */
  why: string | undefined;
  /** The changes that it does not take back. */
  remaining: readonly JournalEntry[];
}

export const identityIn = (version: Version | undefined): string | undefined =>
  version?.type === "unkept" ? version.identity : undefined;

/** Something without a copy came or went whole. If it was moved, it can be moved back. */
const isCarried = ({ before, after }: FileChange): boolean =>
  !(before && after) && identityIn(before ?? after) !== undefined;

function obstacleTo(
  entry: JournalEntry,
  state: Version | undefined,
  unsaved: boolean,
  overwrites: boolean,
): string | undefined {
  const unkept = [entry.before, entry.after, state].find((version) => version?.type === "unkept");
  if (entry.by === "user" && !overwrites) return CHANGED_BY_OTHERS;
  if (unkept && !(isCarried(entry) && sameVersion(state, entry.after))) return UNKEPT[unkept.why];
  if (unsaved && !entry.unsaved) return HAS_UNSAVED_TEXT;
  if (!sameVersion(state, entry.after) && !overwrites) return CHANGED_BY_OTHERS;
  return entry.movedFrom === null && !unkept
    ? "it came from a place that is not tracked, and may be the only copy"
    : undefined;
}

function walkBack(path: string, survey: Survey, wishes: Wishes, held: ReadonlyMap<JournalEntry, string>): Walk {
  const history = survey.histories.get(path) ?? [];
  const [current, unsaved, overwrites] = [
    survey.versionAt(path),
    survey.unsaved.has(path),
    wishes.overwritten.has(path),
  ];
  const [first, undone] = [history[0], [] as JournalEntry[]];
  let target = current;
  let why: string | undefined;
  let index = history.length - 1;
  for (let entry = history[index]; entry && first; entry = history[--index]) {
    const isInForce = sameVersion(target, entry.after);
    const isDiscarded = entry.unsaved === true && !unsaved && sameVersion(target, entry.onDisk);
    // It never happened, or was taken back by hand.
    if (!isInForce && entry.by !== "user" && (isAt(target, entry.before) || isDiscarded)) continue;
    const { undoes = -1 } = entry;
    if (undoes >= first.record) {
      index = history.findIndex(({ record }) => record >= undoes);
      continue;
    }
    why = held.get(entry) ?? obstacleTo(entry, target, unsaved, overwrites);
    if (why) break;
    undone.push(entry);
    target = entry.before;
  }
  const isAllBack = !why || isAt(target, first?.before);
  const remaining = why ? history.slice(0, index + 1) : [];
  return { path, current, target, undone, unsaved, why: isAllBack ? undefined : why, remaining };
}

const moves = (walk: Walk): boolean => !sameVersion(walk.current, walk.target);

const inodeOf = (version: Version | undefined): number | undefined =>
  version?.type === "file" ? version.inode : undefined;

/** Hard links share their content, so those that go back to different versions must become separate files. */
function withLinksParted(walks: readonly Walk[]): Walk[] {
  const twins = new Map<number | undefined, Walk[]>();
  for (const walk of walks)
    if (inodeOf(walk.target) === inodeOf(walk.current)) listAt(twins, inodeOf(walk.current)).push(walk);
  return walks.map((walk) => {
    const { target } = walk;
    if (target?.type !== "file" || target.inode === undefined) return walk;
    const agree = twins.get(target.inode)?.every((twin) => sameVersion(twin.target, target));
    return agree ? walk : { ...walk, target: { ...target, inode: undefined } };
  });
}

/** How the paths stand to each other, as one round of checks finds them. */
interface Stock {
  /** By hash, the path that a content was taken from and does not return to, so that a copy elsewhere is the last. */
  stranded: Map<string, string>;
  /** Paths that lost content of which no copy is kept. */
  destroyed: string[];
  /** Folders that a file returns to. */
  needed: Set<string>;
  /** The identities of things without a copy that are to go from a path, and to come to one. */
  leaving: Set<string | undefined>;
  awaited: Set<string | undefined>;
}

/** The change that cannot be taken back, and why. */
type Obstacle = [JournalEntry | undefined, string];

export class Planner {
  private readonly walks = new Map<string, Walk>();
  /** Changes that cannot be taken back because of another path. */
  private readonly held = new Map<JournalEntry, string>();

  constructor(
    private readonly survey: Survey,
    private readonly wishes: Wishes,
    private readonly nameOf: (path: string) => string,
  ) {}

  async plan(): Promise<Plan> {
    const pace = pacer();
    // Innermost first, so that one round settles a whole tree of folders.
    const paths = [...this.survey.histories.keys()].sort((one, other) => other.length - one.length);
    for (const path of paths) {
      await pace();
      this.walks.set(path, walkBack(path, this.survey, this.wishes, this.held));
    }
    for (let before = -1; before !== this.held.size;) {
      before = this.held.size;
      const round = this.takeStock();
      for (const walk of this.walks.values()) {
        await pace();
        this.check(walk, round);
      }
    }
    this.addMissingFolders();
    const walks = [...this.walks.values()].sort((one, other) => (one.path < other.path ? -1 : 1));
    return {
      steps: new Map(
        withLinksParted(walks)
          .filter(moves)
          .map((walk) => [walk.path, walk]),
      ),
      left: new Map(walks.flatMap(({ path, why }) => (why ? [[path, why] as const] : []))),
    };
  }

  private takeStock(): Stock {
    const stock: Stock = {
      stranded: new Map(),
      destroyed: [],
      needed: this.neededFolders(),
      leaving: new Set(),
      awaited: new Set(),
    };
    for (const walk of this.walks.values()) {
      const { path, current, target, remaining } = walk;
      const lost = remaining.filter(({ by }) => by !== "user").map(({ before }) => before);
      for (const hash of lost.map(hashOf)) if (hash && hash !== hashOf(target)) stock.stranded.set(hash, path);
      if (lost.some((version) => version?.type === "unkept")) stock.destroyed.push(path);
      if (!moves(walk)) continue;
      if (!target) stock.leaving.add(identityIn(current));
      if (!current) stock.awaited.add(identityIn(target));
    }
    return stock;
  }

  private check(walk: Walk, stock: Stock): void {
    const [entry, why] =
      (moves(walk) ? this.obstacleToStep(walk, stock) : undefined) ?? this.obstacleFromSource(walk, stock) ?? [];
    if (!entry || !why) return;
    this.held.set(entry, why);
    this.walks.set(walk.path, walkBack(walk.path, this.survey, this.wishes, this.held));
  }

  private obstacleToStep(walk: Walk, { needed, leaving, awaited }: Stock): Obstacle | undefined {
    const { path, current, target, undone } = walk;
    if (current?.type === "unkept" && (target ?? !awaited.has(current.identity)))
      return [undone[0], UNKEPT[current.why]];
    if (target?.type === "unkept" && (current ?? !leaving.has(target.identity)))
      return [undone.at(-1), UNKEPT[target.why]];
    const why = this.wishes.kept.get(path) ?? this.whyImpossible(walk, needed);
    return why ? [undone[0], why] : undefined;
  }

  /** Also for a path that ends as it began: a text may have passed through it. */
  private obstacleFromSource({ undone }: Walk, { stranded, destroyed }: Stock): Obstacle | undefined {
    for (const entry of undone) {
      const source = this.lostSourceOf(entry, stranded) ?? this.lostOriginalOf(entry);
      const suspect = source ?? destroyed.find((path) => mayHoldCopy(entry, path));
      if (suspect)
        return [
          entry,
          `it ${source ? "holds" : "may hold"} what was in ${this.nameOf(suspect)}, which is not restored`,
        ];
    }
    return undefined;
  }

  private whyImpossible({ path, current, target }: Walk, needed: ReadonlySet<string>): string | undefined {
    if (target?.type === "file" && !this.survey.hasCopy(target.hash)) return "its saved copy is missing or damaged";
    if (current?.type === "folder" && target?.type !== "folder") {
      if (needed.has(path) || this.survey.namesIn(path).some((name) => this.outcomeAt(join(path, name))))
        return HOLDS_OTHER_FILES;
    }
    const isInTheWay = (folder: string): boolean => (this.outcomeAt(folder)?.type ?? "folder") !== "folder";
    const blocker = target && withAncestors(dirname(path)).find(isInTheWay);
    return blocker && `${this.nameOf(blocker)} is no longer a folder`;
  }

  /** The path that a change's content came from, if that does not get it back. */
  private lostSourceOf(entry: JournalEntry, stranded: ReadonlyMap<string, string>): string | undefined {
    const { movedFrom, record, path } = entry;
    if (!movedFrom) {
      const source = stranded.get(hashOf(entry.after) ?? "");
      return source === path || hashOf(entry.before) === hashOf(entry.after) ? undefined : source;
    }
    const departure = this.survey.histories.get(movedFrom)?.findLast((one) => one.record <= record);
    const source = this.walks.get(movedFrom);
    const isBack =
      departure && source && (!source.remaining.includes(departure) || isAt(source.target, departure.before));
    return isBack ? undefined : movedFrom;
  }

  /** An original may have been overwritten with no record in the journal, so a copy goes only on proof that it was not. */
  private lostOriginalOf(entry: JournalEntry): string | undefined {
    const hash = hashOf(entry.after);
    const commands = hash ? this.survey.originalsOf(entry) : [];
    if (!hash || commands.flat().some((path) => this.accountsFor(path, hash))) return undefined;
    const isIntact = (path: string): boolean => entry.originals?.some((one) => this.accountsFor(path, one)) === true;
    return commands.find((paths) => !paths.some(isIntact))?.[0];
  }

  /** The path ends up with this content, or goes back to what that was made from. */
  private accountsFor(path: string, hash: string): boolean {
    const undone = this.walks.get(path)?.undone ?? [];
    return [this.outcomeAt(path), ...undone.map(({ after }) => after)].some(
      (version) => version?.type === "file" && version.hash === hash,
    );
  }

  private neededFolders(): Set<string> {
    const restored = [...this.walks.values()].filter((walk) => walk.target && moves(walk) && !walk.current);
    return foldersAbove(restored.map(({ path }) => path));
  }

  /** A file may return to a folder that does not. Making that is a step too, so that undoing removes it. */
  private addMissingFolders(): void {
    for (const path of this.neededFolders()) {
      if (this.outcomeAt(path)) continue;
      const earlier = this.survey.histories.get(path)?.findLast(({ before }) => before?.type === "folder")?.before;
      const target = earlier ?? { type: "folder", mode: USUAL_FOLDER_MODE };
      const walk = this.walks.get(path) ?? { path, current: undefined, unsaved: false, why: undefined, remaining: [] };
      this.walks.set(path, { ...walk, target, undone: [] });
    }
  }

  private outcomeAt(path: string): Version | undefined {
    return this.walks.has(path) ? this.walks.get(path)?.target : this.survey.versionAt(path);
  }
}
