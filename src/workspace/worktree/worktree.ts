// A conversation's own git worktree: made from the user's files as they are, and removed with all that it holds.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, realpath, rm } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import pLimit from "p-limit";
import { PRIVATE_FOLDER } from "../../log/blobs.ts";
import type { WorktreeSite } from "../../log/records.ts";
import { messageOf } from "../../util/errors.ts";
import { counted, someOf } from "../../util/format.ts";
import { exactStatsOf } from "../disk.ts";
import { repositoryAround } from "../git.ts";
import { isWithin } from "../paths.ts";
import type { System } from "../programs.ts";
import type { Workspace } from "../workspace.ts";
import { Baseline, type Entry, type PendingChange } from "./baseline.ts";
import { copyFiles } from "./copy.ts";
import { gitIn, lineOf } from "./git.ts";

/** These are made again by installing or running the project. */
const REPLACEABLE = /(^|\/)(node_modules|__pycache__|\.venv)\//;

export class Worktree {
  readonly baseline: Baseline;
  /** Git lets one command at a time have an index. */
  readonly oneAtATime = pLimit(1);
  /** The paths that the model has edited, which count even if git ignores them. */
  edited: () => string[] = () => [];
  /** Paths that are there only while a sandboxed command runs. */
  passing: () => readonly string[] = () => [];
  private readonly system: System;

  constructor(
    readonly site: WorktreeSite,
    readonly home: Workspace,
    environment: System["environment"],
  ) {
    this.system = { paths: home.paths, environment };
    this.baseline = new Baseline(join(home.storage, `${this.name}.git`), site.folder, this.system);
  }

  /** Makes one inside `parent`, from the files of `source`, or else from the user's own. */
  static async create(
    home: Workspace,
    environment: System["environment"],
    parent: string,
    source?: Worktree,
  ): Promise<Worktree> {
    const system = { paths: home.paths, environment };
    const top = source?.site.top ?? (home.paths.roots.length > 0 ? repositoryAround(home.paths.cwd)?.top : undefined);
    if (!top) throw new Error("A worktree needs a git repository, and the open folder is not in one.");
    if (isWithin(top, parent))
      throw new Error(`The repository at ${top} holds the folder in which worktrees are made.`);
    const from = source?.site.folder ?? top;
    const git = gitIn(from, system);
    const head = await git(["rev-parse", "--verify", "--quiet", "HEAD"]).catch((error: unknown) => {
      const isUnborn = ((error as Error).cause as { code?: unknown }).code === 1;
      throw isUnborn ? new Error("A worktree needs a repository with at least one commit.") : error;
    });
    await mkdir(parent, { recursive: true, mode: PRIVATE_FOLDER });
    const folder = join(await realpath(parent), `${basename(top)}-${randomUUID().slice(0, 6)}`);
    const worktree = new Worktree({ folder, top, home: home.paths.cwd }, home, environment);
    try {
      await git(["worktree", "add", "--detach", "--no-checkout", folder, lineOf(head)]);
      await copyFiles(from, folder, home.documents, system);
      await Promise.all([
        gitIn(folder, system)(["reset", "--quiet"]),
        source ? source.oneAtATime(() => worktree.baseline.createLike(source.baseline)) : worktree.baseline.create(),
      ]);
      return worktree;
    } catch (error) {
      await worktree.remove();
      throw error;
    }
  }

  get name(): string {
    return basename(this.site.folder);
  }

  get exists(): boolean {
    return existsSync(join(this.site.folder, ".git"));
  }

  /** The user's open folders, as far as they lie in this repository. One that is empty or ignored was not copied. */
  async madeRoots(): Promise<string[]> {
    const inside = this.home.paths.roots.filter((root) => isWithin(this.site.top, root));
    const roots = inside.length > 0 ? inside.map((root) => this.counterpartOf(root)) : [this.site.folder];
    for (const root of roots) await mkdir(root, { recursive: true });
    return roots;
  }

  /** Of a path in the user's repository. Any other stays as it is. */
  counterpartOf(path: string): string {
    const { top, folder } = this.site;
    return isWithin(top, path) ? join(folder, relative(top, path)) : path;
  }

  /** What it holds that has not been applied. */
  changes(): Promise<PendingChange[]> {
    return this.oneAtATime(() => this.changesNow());
  }

  /** The same, for a caller that already has its turn. */
  async changesNow(): Promise<PendingChange[]> {
    const { folder } = this.site;
    const edited = [...new Set(this.edited())].filter((path) => isWithin(folder, path) && exactStatsOf(path)?.isFile());
    const changes = await this.baseline.changes(edited.map((path) => relative(folder, path).replaceAll(sep, "/")));
    return changes.filter(({ name }) => !this.isPassing(name));
  }

  /** Ignored files that were made in it. Call `changes` first, which takes in those that the model edited. */
  async ignored(): Promise<string[]> {
    return (await this.baseline.ignored()).filter((name) => !REPLACEABLE.test(name) && !this.isPassing(name));
  }

  contentOf(entry: Entry): Promise<Buffer> {
    return this.baseline.contentOf(entry);
  }

  async unsavedNames(): Promise<string[]> {
    const paths = (await this.home.documents.unsavedPaths?.()) ?? [];
    return paths.flatMap((path) => (isWithin(this.site.folder, path) ? relative(this.site.folder, path) : []));
  }

  /** What removing it would lose, in words. Undefined: nothing. */
  async loss(): Promise<string | undefined> {
    try {
      const names = [...new Set([...(await this.changes()).map(({ name }) => name), ...(await this.unsavedNames())])];
      const ignored = await this.ignored();
      const commits = await this.looseCommits();
      const parts = [
        names.length > 0 && `changes that are not applied, to ${someOf(names)}`,
        ignored.length > 0 && `ignored files, which Apply leaves: ${someOf(ignored)}`,
        commits > 0 && `${counted(commits, "commit")} on no branch`,
      ].filter(Boolean);
      return parts.length > 0 ? `It holds ${parts.join(", and ")}.` : undefined;
    } catch (error) {
      return `Simmer cannot tell what it holds. ${messageOf(error)}`;
    }
  }

  remove(): Promise<void> {
    return this.oneAtATime(async () => {
      const { folder, top } = this.site;
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      // The repository may be gone, or never have heard of it.
      await gitIn(top, this.system)(["worktree", "remove", "--force", folder]).catch(() => undefined);
      await this.baseline.remove();
    });
  }

  private isPassing(name: string): boolean {
    return this.passing().includes(resolve(this.site.folder, name));
  }

  private async looseCommits(): Promise<number> {
    const { folder, top } = this.site;
    const git = gitIn(folder, this.system);
    // Its own history of HEAD begins where it was made, which the user may have rebased away since.
    const start = lineOf(await git(["reflog", "--format=%H"]))
      .split("\n")
      .slice(-1)
      .filter(Boolean);
    const usersHead = lineOf(await gitIn(top, this.system)(["rev-parse", "HEAD"]));
    const others = [...start, usersHead, "--branches", "--tags", "--remotes"];
    return Number(lineOf(await git(["rev-list", "--count", "HEAD", "--not", ...others])));
  }
}
