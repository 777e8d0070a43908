// Git for worktrees: as slow as a large repository needs, with no hook, and with a failure told in git's own words.
import { isUtf8 } from "node:buffer";
import { devNull } from "node:os";
import { messageOf } from "../../util/errors.ts";
import { opening } from "../../util/text.ts";
import { runGit } from "../git.ts";
import type { System } from "../programs.ts";
import { nameFrom } from "../raw-names.ts";

/** Inherited, these would point git at the user's own index. */
const OWN_PLACES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

interface Options {
  input?: string | Buffer;
  variables?: Record<string, string>;
}

export type Git = (args: string[], options?: Options) => Promise<Buffer>;

export const gitIn =
  (cwd: string, { paths, environment }: System): Git =>
  (args, { input, variables } = {}) => {
    const system = { paths, environment: { ...environment, ...OWN_PLACES, ...variables } };
    return runGit(["-c", `core.hooksPath=${devNull}`, ...args], { cwd, system, input }).catch((error: unknown) => {
      const said = String((error as { stderr?: Buffer }).stderr ?? "") || messageOf(error);
      throw new Error(`git failed: ${opening(said, 300)}`, { cause: error });
    });
  };

/** Of output that NULs divide. A name need not be UTF-8. */
export function fieldsOf(output: Buffer): string[] {
  const fields = (encoding: BufferEncoding): string[] => output.toString(encoding).split("\0").filter(Boolean);
  return isUtf8(output) ? fields("utf8") : fields("latin1").map((field) => nameFrom(Buffer.from(field, "latin1")));
}

export const lineOf = (output: Buffer): string => String(output).trim();
