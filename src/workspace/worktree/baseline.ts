// What a worktree held when it was made or last applied. It is a git repository of Simmer's own, which borrows the
// user's objects and adds none to them, so that no secret enters their repository and their index is never opened.
import { copyFile, cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PRIVATE_FOLDER } from "../../log/blobs.ts";
import { unlessMissing } from "../../util/errors.ts";
import type { System } from "../programs.ts";
import { onDisk } from "../raw-names.ts";
import { fieldsOf, gitIn, lineOf, type Git } from "./git.ts";

/** Bytes stay as they are, whatever the project or the user has git do to them. */
const VERBATIM = "* -text -filter -ident -working-tree-encoding\n";
const BASE_INDEX = "base";

/** A file or a link, as git knows it. */
export interface Entry {
  mode: string;
  id: string;
}

export interface PendingChange {
  /** From the repository's top. */
  name: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

const entryOf = (mode = "", id = ""): Entry | undefined => (Number(mode) ? { mode, id } : undefined);

const asInput = (lines: readonly string[]): Buffer =>
  Buffer.concat(lines.map((line) => Buffer.from(onDisk(`${line}\0`))));

export class Baseline {
  private readonly inFolder: Git;

  constructor(
    private readonly path: string,
    private readonly folder: string,
    system: System,
  ) {
    this.inFolder = gitIn(folder, system);
  }

  /** Takes all that the folder holds now. */
  async create(): Promise<void> {
    const { path, inFolder } = this;
    const [format = "", common = ""] = lineOf(
      await inFolder(["rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir"]),
    ).split("\n");
    await mkdir(join(path, "info"), { recursive: true, mode: PRIVATE_FOLDER });
    await inFolder(["init", "--bare", "--template=", `--object-format=${format}`, path]);
    await writeFile(join(path, "objects/info/alternates"), `${common}/objects\n`);
    await writeFile(join(path, "info/attributes"), VERBATIM);
    await copyFile(join(common, "info/exclude"), join(path, "info/exclude")).catch(unlessMissing);
    await this.git(["add", "--all", "--force"]);
    await copyFile(join(path, "index"), join(path, BASE_INDEX)).catch(unlessMissing);
  }

  /** For a copy of another worktree, whose changes are then this one's too. */
  async createLike(other: Baseline): Promise<void> {
    await cp(other.path, this.path, { recursive: true });
  }

  /** Ignored files count only if they were there at first, or are among `alsoIgnored`. */
  async changes(alsoIgnored: readonly string[]): Promise<PendingChange[]> {
    await this.git(["add", "--all"]);
    if (alsoIgnored.length > 0) await this.git(["update-index", "--add", "-z", "--stdin"], asInput(alsoIgnored));
    const base = lineOf(await this.git(["write-tree"], undefined, BASE_INDEX));
    const fields = fieldsOf(await this.git(["diff-index", "--cached", "--no-renames", "-z", base]));
    return fields.flatMap((field, index) => {
      if (index % 2 === 1) return [];
      const [oldMode, newMode, oldId, newId] = field.slice(1).split(" ");
      return { name: fields[index + 1] ?? "", before: entryOf(oldMode, oldId), after: entryOf(newMode, newId) };
    });
  }

  /** What `changes` passes over. A folder of nothing else is one name. */
  async ignored(): Promise<string[]> {
    const options = ["--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory"];
    return fieldsOf(await this.git(["ls-files", "-z", ...options]));
  }

  contentOf({ id }: Entry): Promise<Buffer> {
    return this.git(["cat-file", "blob", id]);
  }

  /** These have reached the user's folder, and are pending no longer. */
  async advance(changes: readonly PendingChange[]): Promise<void> {
    const lines = changes.map(
      ({ name, before, after }) => `${after?.mode ?? 0} ${(after ?? before)?.id ?? ""}\t${name}`,
    );
    await this.git(["update-index", "-z", "--index-info"], asInput(lines), BASE_INDEX);
  }

  /** Where both sides changed the same lines, the result holds both between markers. */
  async merge(yours: Buffer, base: Buffer, theirs: Buffer): Promise<{ merged: Buffer; isClean: boolean }> {
    const sides = Object.entries({ yours, base, worktree: theirs });
    const pathOf = (side: string): string => join(this.path, `merge-${side}`);
    for (const [side, bytes] of sides) await writeFile(pathOf(side), bytes);
    const isClean = await this.git([
      "merge-file",
      ...sides.flatMap(([side]) => ["-L", side]),
      ...sides.map(([side]) => pathOf(side)),
    ]).then(
      () => true,
      (error: unknown) => {
        // Up to 127, the exit code is the number of conflicts.
        if (Number(((error as Error).cause as { code?: unknown }).code) <= 127) return false;
        throw error;
      },
    );
    return { merged: await readFile(pathOf("yours")), isClean };
  }

  /** For its one writer: git leaves these behind when it is killed. */
  async clearLocks(): Promise<void> {
    for (const index of ["index", BASE_INDEX]) await rm(join(this.path, `${index}.lock`), { force: true });
  }

  remove(): Promise<void> {
    return rm(this.path, { recursive: true, force: true });
  }

  private git(args: string[], input?: Buffer, index = "index"): Promise<Buffer> {
    const variables = { GIT_DIR: this.path, GIT_WORK_TREE: this.folder, GIT_INDEX_FILE: join(this.path, index) };
    return this.inFolder(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", ...args], {
      input,
      variables,
    });
  }
}
