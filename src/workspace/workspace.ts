// The one owner of a folder's files. Every conversation in it changes them through here, one change at a time, and
// each change is journalled as it happens.
import { createReadStream, existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { PRIVATE_FOLDER } from "../log/blobs.ts";
import { sameVersion, type FileChange } from "../log/changes.ts";
import { messageOf } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";
import { digest, opening, sha256 } from "../util/text.ts";
import { missingFolders, readableStats, readFromDisk, statsOf, versionAt } from "./disk.ts";
import { ChangedMeanwhile, editOnDisk, editUnsaved, type Edited, type Revise, type UnsavedText } from "./edit.ts";
import { Grants } from "./grants.ts";
import type { Actor, Journal } from "./journal.ts";
import { isWithin, type Paths } from "./paths.ts";
import { Sentry } from "./sandbox/sentry.ts";
import { SelfRunning } from "./self-running.ts";
import { TooManyFiles, Tracker } from "./tracking/tracker.ts";
import { realNamesOf, UsersPaths } from "./tracking/users-paths.ts";
import { INSTANT_MS, journalChanges, untrackedChanges, type Watch } from "./tracking/watches.ts";
import type { Worktree } from "./worktree/worktree.ts";

/** A command's changes are journalled while it still runs, so that a crash loses next to none. */
const JOURNAL_DELAY_MS = 30;
/** Formatting on save can hold a save up for seconds. */
const USER_CHANGE_MS = 5000;
const MAX_SAVE_DELAY_MS = 200;
/** Linking a file causes no event for its old name. */
const MAKES_HARD_LINKS = /\bln\s+(?!-\w*s)|\bcp\s+-\w*l/;
const MAX_EDIT_ATTEMPTS = 5;

/** What a host that is an editor knows about files. */
export interface OpenDocuments {
  unsavedText: (path: string) => Promise<UnsavedText | undefined>;
  /** It has unsaved changes that are not text, as a notebook has. */
  hasOtherUnsavedChanges: (path: string) => boolean;
  /** Where the host can list them. */
  unsavedPaths?: () => Promise<string[]>;
}

export interface CommandWatch {
  /** Journals what has changed so far. */
  flush: () => Promise<void>;
  end: () => Promise<void>;
}

interface Journalled {
  changes: readonly FileChange[];
}

const NO_DOCUMENTS: OpenDocuments = {
  unsavedText: () => Promise.resolve(undefined),
  hasOtherUnsavedChanges: () => false,
};

/** What was found on disk, less what Simmer has just done itself. */
function beyond(made: readonly FileChange[], found: readonly FileChange[]): FileChange[] {
  const own = new Map(made.filter(({ unsaved }) => !unsaved).map((change) => [change.path, change]));
  return found.flatMap((change) => {
    const { path, after } = change;
    const ours = own.get(path);
    if (!ours) return [change];
    return sameVersion(ours.after, after) || after?.type === "unkept" ? [] : [{ path, before: ours.after, after }];
  });
}

export class Workspace {
  private readonly oneAtATime = pLimit(1);
  private readonly watches = new Set<Watch>();
  private readonly usersPaths = new UsersPaths();
  /** Made for the first command that may write. */
  private tracker: Tracker | undefined;
  /** Why it is no use to try again, and who has been told. */
  private refusal: { reason: string; told: WeakSet<Journal> } | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;

  readonly grants: Grants;
  readonly selfRunning = new SelfRunning();
  readonly sentry: Sentry;
  /** Holds the cache of sandboxed commands. */
  readonly sandboxFolder: string;

  /** `storage` is a folder of Simmer's own, on a real disk. Other workspaces may share it. */
  constructor(
    public paths: Paths,
    readonly storage: string,
    readonly documents: OpenDocuments = NO_DOCUMENTS,
    /** The one that its folders lie in. It shares the rules and the package cache of its home. */
    readonly worktree?: Worktree,
  ) {
    const name = digest(this.homeFolder);
    this.grants = new Grants(join(storage, `rules-${name}.json`));
    this.sandboxFolder = join(storage, `sandbox-${name}`);
    this.sentry = new Sentry(storage);
  }

  /** The folder that the user has opened. */
  get homeFolder(): string {
    return this.worktree?.site.home ?? this.paths.cwd;
  }

  /** As the user sees it, unsaved text included. Undefined where there is no such file. */
  async read(path: string): Promise<Buffer | undefined> {
    const unsaved = await this.documents.unsavedText(path);
    return unsaved ? Buffer.from(unsaved.text) : readFromDisk(path);
  }

  /** The same in pieces, for a reader that keeps only some. */
  async stream(path: string): Promise<AsyncIterable<Buffer> | Buffer[] | undefined> {
    const unsaved = await this.documents.unsavedText(path);
    if (unsaved) return [Buffer.from(unsaved.text)];
    return (await readableStats(path)) && createReadStream(path, { highWaterMark: MEGABYTE / 4 });
  }

  /** Reads, revises and writes a file, with no other change between the three. */
  edit(actor: Actor, path: string, revise: Revise): Promise<Edited> {
    return this.oneAtATime(async () => {
      if (this.documents.hasOtherUnsavedChanges(path))
        throw new Error(`${path} has unsaved changes in the notebook editor. Ask the user to save it.`);
      const open = await this.documents.unsavedText(path);
      if (open) return editUnsaved(actor, path, open, revise);
      // Other programs do not wait their turn, so an edit that one of them overtakes starts again.
      for (let attempt = 1; ; attempt++) {
        const [found, folders] = [statsOf(path), missingFolders(dirname(path))];
        const edit = (): Promise<Edited> =>
          editOnDisk(actor, { path, twins: this.tracker?.twinsOf(path) ?? [], found, revise });
        try {
          return await this.apartFromCommands([...folders, path], edit);
        } catch (error) {
          if (!(error instanceof ChangedMeanwhile) || attempt === MAX_EDIT_ATTEMPTS) throw error;
        }
      }
    });
  }

  /** For a change to these paths that its maker journals itself. */
  changing<Result extends Journalled>(paths: readonly string[], change: () => Promise<Result>): Promise<Result> {
    return this.oneAtATime(() => this.apartFromCommands(paths, change));
  }

  /** Journals whatever changes from now until the watch ends. A failure of this never stops the command. */
  watch(command: Pick<Watch, "journal" | "callId" | "during" | "writes">): Promise<CommandWatch> {
    const watch: Watch = { ...command, untrackedBefore: new Map(), journalled: new Set() };
    return this.oneAtATime(async () => {
      await this.startTracking(watch.journal);
      for (const path of watch.writes ?? []) this.noteUntracked(watch, path);
      this.watches.add(watch);
      const slow = new AbortController();
      sleep(INSTANT_MS, undefined, { signal: slow.signal, ref: false }).then(
        () => (watch.writes = undefined),
        () => undefined,
      );
      const end = (): Promise<void> => {
        slow.abort();
        return this.endWatches((one) => one === watch);
      };
      return { flush: () => this.flush(), end };
    });
  }

  /** Catches what events have missed. Call it while a model is thinking, and nobody waits for it. */
  async sweep(): Promise<void> {
    await this.tracker?.sweep();
  }

  /** Brings the journals of running commands up to date. */
  flush(): Promise<void> {
    return this.endWatches(() => false);
  }

  /** A conversation is closing, and its journal takes no more. */
  release(journal: Journal): Promise<void> {
    return this.endWatches((watch) => watch.journal === journal);
  }

  /** The user is about to save, create, move or delete these in the editor. What came before is not theirs. */
  async userWillChange(given: readonly string[]): Promise<void> {
    const paths = await realNamesOf(given);
    this.sentry.expect(paths);
    if (this.watches.size === 0) return;
    const catchingUp = this.oneAtATime(() => this.journal((tracker, keep) => tracker.lookAround(paths, keep)));
    await Promise.race([catchingUp, sleep(MAX_SAVE_DELAY_MS)]);
    // It may yet come to nothing.
    void sleep(USER_CHANGE_MS, undefined, { ref: false }).then(this.usersPaths.add(given, paths));
  }

  /** The user has done so. What happens to these paths from now on is no longer theirs. */
  async userChanged(given: readonly string[]): Promise<void> {
    const paths = await realNamesOf(given);
    const release = this.usersPaths.add(given, paths);
    // No rewind goes back to these versions, and with auto-save there are many, so only their hashes are kept.
    if (this.watches.size > 0)
      await this.oneAtATime(() => this.journal((tracker) => tracker.lookAtPaths(paths, sha256)));
    release();
  }

  async setFolders(paths: Paths): Promise<void> {
    await this.flush();
    await this.oneAtATime(() => {
      this.stopTracking();
      [this.paths, this.refusal] = [paths, undefined];
    });
  }

  close(): Promise<void> {
    return this.oneAtATime(() => {
      this.stopTracking();
      this.sentry.close();
    });
  }

  /** Running commands are credited with what they did to the paths before and after, and not with the change. */
  private async apartFromCommands<Result extends Journalled>(
    paths: readonly string[],
    change: () => Promise<Result>,
  ): Promise<Result> {
    this.sentry.expect(paths);
    if (this.watches.size === 0) return change();
    await this.journal((tracker, keep) => tracker.catchUpOn(paths, keep));
    const result = await change();
    await this.journal(async (tracker, keep) =>
      beyond(result.changes, await tracker.lookAtPaths([...paths, ...result.changes.map(({ path }) => path)], keep)),
    );
    return result;
  }

  private endWatches(ends: (watch: Watch) => boolean): Promise<void> {
    return this.oneAtATime(async () => {
      const ending = [...this.watches].filter(ends);
      if (ending.some(({ during }) => MAKES_HARD_LINKS.test(during))) this.tracker?.distrustEvents();
      if (this.watches.size > 0)
        await this.journal(async (tracker, keep) => [
          ...(await tracker.lookOver(keep)),
          ...ending.flatMap(untrackedChanges),
        ]);
      for (const watch of ending) this.watches.delete(watch);
    });
  }

  /** No copy is made of what lies outside the workspace, but its removal is worth knowing of. */
  private noteUntracked({ untrackedBefore, journal }: Watch, path: string): void {
    if (this.tracker?.isInIgnoredFolder(path))
      untrackedBefore.set(
        path,
        versionAt(path, (bytes) => journal.blobs.put(bytes)),
      );
    else if (!this.paths.roots.some((root) => isWithin(root, path)) && existsSync(path))
      untrackedBefore.set(path, { type: "unkept", why: "outside" });
  }

  private async startTracking(newcomer: Journal): Promise<void> {
    if (!this.refusal) {
      await this.journal((tracker, keep) => tracker.lookOver(keep), newcomer);
    } else if (!this.refusal.told.has(newcomer)) {
      this.refusal.told.add(newcomer);
      newcomer.warn(this.refusal.reason);
    }
  }

  /** Takes a look, and journals what it finds for the commands that are running. A newcomer starts the tracker. */
  private async journal(
    look: (tracker: Tracker, keep: ((bytes: Buffer) => string) | undefined) => Promise<FileChange[]>,
    newcomer?: Journal,
  ): Promise<void> {
    const journals = [...new Set([...this.watches].map(({ journal }) => journal))];
    const keep = (bytes: Buffer): string => journals.map(({ blobs }) => blobs.put(bytes))[0] ?? "";
    try {
      if (newcomer) this.tracker ??= this.newTracker();
      const changes = this.tracker ? await look(this.tracker, journals.length > 0 ? keep : undefined) : [];
      journalChanges(changes, [...this.watches], this.usersPaths, this.paths.cwd);
    } catch (error) {
      // A look that broke off leaves the tracker between two states, so the next command starts a new one.
      this.stopTracking();
      const reason = `A rewind cannot restore what commands are now changing in this workspace: ${opening(messageOf(error), 200)}`;
      const affected = new Set([...journals, ...(newcomer ? [newcomer] : [])]);
      for (const journal of affected) journal.warn(reason);
      if (error instanceof TooManyFiles) this.refusal = { reason, told: new WeakSet(affected) };
    }
  }

  private newTracker(): Tracker {
    mkdirSync(this.storage, { recursive: true, mode: PRIVATE_FOLDER });
    return new Tracker(this.paths.roots, realpathSync(this.storage), (path) => {
      if (!this.isJournalled(path)) this.timer ??= setTimeout(() => void this.journalSoFar(), JOURNAL_DELAY_MS).unref();
    });
  }

  /** Each file only once, or a growing log would be stored again and again. */
  private journalSoFar(): Promise<void> {
    return this.oneAtATime(async () => {
      this.timer = undefined;
      if (this.watches.size > 0)
        await this.journal((tracker, keep) => tracker.lookOver(keep, (path) => this.isJournalled(path)));
    });
  }

  private isJournalled(path: string): boolean {
    return [...this.watches].every(({ journalled }) => journalled.has(path));
  }

  private stopTracking(): void {
    this.tracker?.close();
    this.tracker = undefined;
  }
}
