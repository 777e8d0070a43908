import { basename, dirname, join } from "node:path";
import { isWithin, resolveLinks } from "../paths.ts";

/** The paths that the user is changing in the editor at this moment. */
export class UsersPaths {
  /** Real names, by the paths as the editor gave them. */
  private readonly claims = new Map<string, readonly string[]>();

  /** A folder covers what is in it. */
  covers(path: string): boolean {
    return [...this.claims.values()].some((names) => names.some((name) => isWithin(name, path)));
  }

  /** It takes the place of an earlier claim on the same paths. Returns what releases it. */
  add(given: readonly string[], names: readonly string[]): () => void {
    const key = JSON.stringify(given);
    this.claims.set(key, names);
    return () => {
      if (this.claims.get(key) === names) this.claims.delete(key);
    };
  }
}

/** A document may have been opened through a link, or be one. */
export async function realNamesOf(paths: readonly string[]): Promise<string[]> {
  const resolving = paths.flatMap((path) => [
    resolveLinks(path),
    resolveLinks(dirname(path)).then((folder) => join(folder, basename(path))),
  ]);
  return (await Promise.allSettled(resolving)).flatMap((name) => (name.status === "fulfilled" ? name.value : []));
}
