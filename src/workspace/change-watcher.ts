// Finds what a command changed, by comparing the workspace before and after in a git repository of Simmer's own.
// The user's index, refs and configuration take no part.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { PRIVATE_FOLDER, type Blobs } from "../log/blobs.ts";
import type { FileChange } from "../log/content.ts";
import { MAX_FILE_BYTES } from "../util/limits.ts";

/** A workspace that takes longer than this to look over is not watched. */
const TIMEOUT_MS = 20_000;
const MAX_CHANGED_FILES = 2000;
const CHANGE_LINE = /:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g;

const isFileOrAbsent = (mode: string): boolean => mode.startsWith("100") || mode === "000000";

export class ChangeWatcher {
  private ready: Promise<unknown> | undefined;
  /** What the index holds, as a tree. */
  private tree: string | undefined;
  private lastSnapshot: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly root: string,
    private readonly gitFolder: string,
  ) {}

  /** The id of a tree that holds the workspace as it is now, less what .gitignore names. */
  snapshot(): Promise<string> {
    // One at a time, since they share an index.
    const snapshot = Promise.allSettled([this.lastSnapshot]).then(async () => {
      await (this.ready ??= this.initialise());
      const known = this.tree;
      this.tree = undefined;
      // Status 1 only says that some file was unreadable.
      const added = await this.git("add", "--all", "--ignore-errors", "--verbose").catch((error: unknown) => {
        if ((error as { code?: unknown }).code !== 1) throw error;
      });
      return (this.tree = known && added?.length === 0 ? known : String(await this.git("write-tree")).trim());
    });
    this.lastSnapshot = snapshot;
    return snapshot;
  }

  async changesSince(before: string, blobs: Blobs): Promise<FileChange[]> {
    const after = await this.snapshot();
    if (after === before) return [];
    const lines = [...String(await this.git("diff-tree", "-r", "-z", before, after)).matchAll(CHANGE_LINE)];
    if (lines.length > MAX_CHANGED_FILES) throw new Error(`the command changed more than ${MAX_CHANGED_FILES} files`);
    const keep = async (object: string): Promise<string | undefined> =>
      /^0+$/.test(object) ? undefined : blobs.put(await this.git("cat-file", "blob", object));
    const changes: FileChange[] = [];
    for (const [, oldMode = "", newMode = "", oldObject = "", newObject = "", name = ""] of lines) {
      if (!isFileOrAbsent(oldMode) || !isFileOrAbsent(newMode) || oldObject === newObject) continue;
      changes.push({ path: join(this.root, name), before: await keep(oldObject), after: await keep(newObject) });
    }
    return changes;
  }

  /** Changes are kept as blobs, so the repository is of no further use. */
  async dispose(): Promise<void> {
    await Promise.allSettled([this.lastSnapshot]);
    await rm(this.gitFolder, { recursive: true, force: true });
  }

  private async initialise(): Promise<void> {
    await rm(this.gitFolder, { recursive: true, force: true });
    await mkdir(join(this.gitFolder, "info"), { recursive: true, mode: PRIVATE_FOLDER });
    await this.git("init", "--quiet", "--template=");
    await writeFile(join(this.gitFolder, "info/attributes"), "* -text -filter -ident -working-tree-encoding\n");
    await writeFile(join(this.gitFolder, "info/exclude"), "node_modules/\n");
    // Borrowing the user's objects saves copying every committed file.
    const objects = join(this.root, ".git/objects");
    if (existsSync(objects)) await writeFile(join(this.gitFolder, "objects/info/alternates"), `${objects}\n`);
  }

  private async git(...args: string[]): Promise<Buffer> {
    const env = {
      PATH: process.env.PATH,
      GIT_DIR: this.gitFolder,
      GIT_WORK_TREE: this.root,
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: "1",
    };
    const options = {
      cwd: this.root,
      env,
      encoding: "buffer",
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_FILE_BYTES,
    } as const;
    return (await promisify(execFile)("git", args, options)).stdout;
  }
}
