// Fuzzy search over the workspace's files and folders, in slices, so that a large tree never blocks the host.
import { dirname } from "node:path/posix";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import fuzzysort from "fuzzysort";
import { runRipgrep } from "./ripgrep.ts";
import type { Paths } from "./paths.ts";

const FRESH_FOR_MS = 10_000;
const MAX_NAMES = 1_000_000;
const SLICE = 2000;

async function listNames({ cwd, roots }: Paths, executable: string): Promise<string[]> {
  const names = new Set<string>();
  if (roots.length === 0) return [];
  // ripgrep prints paths as they were given, which saves making each one relative.
  await runRipgrep(
    { executable, args: ["--files", "--path-separator=/"], paths: [".", ...roots.slice(1)], cwd },
    (line) => {
      const name = line.replace(/^\.\//, "");
      names.add(name);
      for (let folder = dirname(name); folder.length > 1 && !names.has(`${folder}/`); folder = dirname(folder))
        names.add(`${folder}/`);
      return names.size < MAX_NAMES;
    },
  );
  return [...names];
}

export class NameIndex {
  private listing: { paths: Paths; at: number; names: Promise<string[]> } | undefined;

  constructor(private readonly ripgrep: () => Promise<string>) {}

  /** Best first. Folders end in a slash. */
  async find(paths: Paths, query: string, limit: number): Promise<string[]> {
    if (this.listing?.paths !== paths || Date.now() - this.listing.at > FRESH_FOR_MS) {
      const names = this.ripgrep().then((executable) => listNames(paths, executable));
      this.listing = { paths, at: Date.now(), names };
    }
    const names = await this.listing.names;
    if (!query)
      return names
        .filter((name) => !name.slice(0, -1).includes("/"))
        .sort()
        .slice(0, limit);
    const found: { target: string; score: number }[] = [];
    for (let start = 0; start < names.length; start += SLICE) {
      const best = fuzzysort.go(query, names.slice(start, start + SLICE), { limit, threshold: 0 });
      found.push(...best.map(({ target, score }) => ({ target, score })));
      // Its cache of prepared names would otherwise hold the whole tree for good.
      fuzzysort.cleanup();
      await yieldToOthers();
    }
    return found
      .sort((one, other) => other.score - one.score)
      .slice(0, limit)
      .map(({ target }) => target);
  }
}
