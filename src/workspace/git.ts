// What Simmer asks git for its own decisions.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { MEGABYTE } from "../util/limits.ts";
import { withAncestors } from "./paths.ts";
import { systemProgram, type System } from "./programs.ts";

const TIMEOUT_MS = 10_000;

interface GitRun {
  cwd: string;
  system: System;
  input?: string | Buffer;
  timeoutMs?: number;
}

/** Its output. The error of a failure has git's `code`, `stdout` and `stderr`. */
export async function runGit(args: string[], { cwd, system, input = "", timeoutMs }: GitRun): Promise<Buffer> {
  const git = systemProgram("git", system);
  if (!git) throw new Error("git is not installed.");
  const running = promisify(execFile)(git, ["-c", "core.fsmonitor=false", "--literal-pathspecs", ...args], {
    cwd,
    env: system.environment,
    encoding: "buffer",
    timeout: timeoutMs,
    maxBuffer: 64 * MEGABYTE,
    windowsHide: true,
  });
  running.child.stdin?.on("error", () => undefined).end(input);
  return (await running).stdout;
}

/** Undefined where git is missing or fails. */
export const gitOutput = (args: string[], cwd: string, system: System, input = ""): Promise<Buffer | undefined> =>
  runGit(args, { cwd, system, input, timeoutMs: TIMEOUT_MS }).catch(() => undefined);

/** Its output, split at each NUL. */
export const askGit = async (args: string[], cwd: string, system: System): Promise<string[] | undefined> =>
  (await gitOutput(args, cwd, system))?.toString().split("\0").filter(Boolean);

/** Whether git would store these bytes under this id. */
export function isBlob(bytes: Buffer | undefined, id: string): boolean {
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return bytes !== undefined && hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}

export type GitSetting = [key: string, value: string];

export async function gitSettings(source: string[], cwd: string, system: System): Promise<GitSetting[] | undefined> {
  return (await askGit(["config", ...source, "--list", "--null"], cwd, system))?.map((entry) => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.join("\n")];
  });
}

/** Git takes such a folder for a repository under any name, and obeys the config in it. */
export const looksLikeGitFolder = (has: (name: string) => boolean): boolean =>
  has("HEAD") && (has("objects") || has("commondir"));

export const isGitFolder = (folder: string): boolean => looksLikeGitFolder((name) => existsSync(join(folder, name)));

export interface Repository {
  top: string;
  /** The working tree's own, and last the one that all its worktrees share. */
  gitFolders: string[];
}

export function pointedAt(file: string, base: string): string | undefined {
  try {
    return realpathSync(resolve(base, readFileSync(file, "utf8").replace("gitdir:", "").trim()));
  } catch {
    return undefined;
  }
}

export function repositoryAround(folder: string): Repository | undefined {
  const top = withAncestors(folder).find((one) => existsSync(join(one, ".git")));
  if (!top) return undefined;
  const own = pointedAt(join(top, ".git"), top) ?? realpathSync(join(top, ".git"));
  const common = pointedAt(join(own, "commondir"), own);
  return { top, gitFolders: [own, ...(common ? [common] : [])].filter(isGitFolder) };
}
