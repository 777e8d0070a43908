import { basename, dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { memoised } from "../../util/collections.ts";
import { bytesAt, statsOf } from "../disk.ts";
import { isWithin, withAncestors } from "../paths.ts";
import { normalised } from "../text-files.ts";

export const IGNORE_FILE = ".gitignore";

export const NEVER_ENTERED = [".git", ".hg", ".jj", ".svn", "node_modules"];

/** What the `.gitignore` files under one root say. Each is read once, so make a new one after they change. */
export class IgnoreRules {
  private readonly rulesIn = memoised((folder: string) => readRules(join(folder, IGNORE_FILE)));

  constructor(private readonly root: string) {}

  /** The nearest file that has a rule for the path decides, as in git. */
  ignores(path: string, isFolder: boolean): boolean {
    if (isFolder && NEVER_ENTERED.includes(basename(path))) return true;
    for (let folder = path; folder !== this.root;) {
      folder = dirname(folder);
      const verdict = this.rulesIn(folder)?.test(relative(folder, path).replaceAll(sep, "/") + (isFolder ? "/" : ""));
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }

  ignoresFolderOf(path: string): boolean {
    const folders = withAncestors(dirname(path)).filter(
      (folder) => folder !== this.root && isWithin(this.root, folder),
    );
    return folders.some((folder) => this.ignores(folder, true));
  }
}

function readRules(path: string): Ignore | undefined {
  try {
    return statsOf(path)?.isFile()
      ? ignore({ ignorecase: false, allowRelativePaths: true }).add(normalised(String(bytesAt(path))))
      : undefined;
  } catch {
    // Without its rules more is tracked, never less.
    return undefined;
  }
}
