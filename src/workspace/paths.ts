import { readlink, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { unlessMissing } from "../util/errors.ts";
import { readable } from "../util/text.ts";
import { isSecret, runsCode } from "./sensitive.ts";

export interface Place {
  /** Absolute, with symlinks resolved. */
  path: string;
  /** Absolute, as it was named. */
  given: string;
  /** As the user and the model see it. */
  name: string;
  inside: boolean;
  secret: boolean;
  runsCode: boolean;
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The path itself first. */
export function withAncestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...withAncestors(dirname(path))];
}

export const foldersAbove = (paths: Iterable<string>): Set<string> =>
  new Set([...paths].flatMap((path) => withAncestors(dirname(path))));

/** Also for a path that does not exist yet, or a link that points at one. */
export async function resolveLinks(path: string): Promise<string> {
  const real = await realpath(path).catch(unlessMissing);
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = await resolveLinks(dirname(path));
  const target = await readlink(path).catch(() => undefined);
  return target === undefined ? join(folder, basename(path)) : resolveLinks(resolve(folder, target));
}

/** The folders that the user has opened. Relative paths start at the first. */
export class Paths {
  private constructor(
    readonly cwd: string,
    readonly roots: readonly string[],
  ) {}

  static async at(folders: readonly string[]): Promise<Paths> {
    const roots = await Promise.all(folders.map((folder) => realpath(folder)));
    return new Paths(roots[0] ?? homedir(), roots);
  }

  nameOf(path: string): string {
    // With no folder open, "." would hide that it stands for the home folder.
    const isInside = this.roots.length > 0 && isWithin(this.cwd, path);
    return readable(isInside ? relative(this.cwd, path).replaceAll(sep, "/") || "." : path);
  }

  async locate(given: string): Promise<Place> {
    const asGiven = resolve(
      this.cwd,
      given.replace(/^~(?=$|[\\/])/, () => homedir()),
    );
    const path = await resolveLinks(asGiven);
    const names = [this.nameOf(asGiven), this.nameOf(path)];
    return {
      path,
      given: asGiven,
      name: this.nameOf(path),
      inside: this.roots.some((root) => isWithin(root, path)),
      secret: names.some(isSecret),
      runsCode: names.some(runsCode),
    };
  }
}

/** On Windows, whatever the case of the letters: the editor writes `c:` where the system writes `C:`. */
export const isSamePath = (one: string, other: string): boolean => relative(one, other) === "";
