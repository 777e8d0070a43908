import { basename, dirname, join } from "node:path";
import { resolveLinks, withAncestors } from "../paths.ts";

/** The paths that the user is changing in the editor at this moment. */
export class UsersPaths {
  /** Each with the call that named it last, which alone can release it. */
  private readonly claims = new Map<string, object>();

  /** A folder covers what is in it. */
  covers(path: string): boolean {
    return this.claims.size > 0 && withAncestors(path).some((one) => this.claims.has(one));
  }

  /** A document may have been opened through a link, so each path is added under its real names too. */
  async add(given: readonly string[]): Promise<{ names: string[]; release: () => void }> {
    const claim = {};
    for (const path of given) this.claims.set(path, claim);
    const resolving = given.flatMap((path) => [
      resolveLinks(path),
      resolveLinks(dirname(path)).then((folder) => join(folder, basename(path))),
    ]);
    const names = (await Promise.allSettled(resolving)).flatMap((name) =>
      name.status === "fulfilled" ? name.value : [],
    );
    for (const name of names) this.claims.set(name, claim);
    const release = (): void => {
      for (const [path, latest] of this.claims) if (latest === claim) this.claims.delete(path);
    };
    return { names, release };
  }
}
