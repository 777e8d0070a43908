// What a model would otherwise spend its first steps on finding out.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { unlessAborted } from "../../util/async.ts";
import { andMore } from "../../util/format.ts";
import { enclose, opening } from "../../util/text.ts";
import { gitOutput, repositoryAround } from "../../workspace/git.ts";
import type { System } from "../../workspace/programs.ts";

const MAX_STATUS_LINES = 15;
const MAX_NAMES = 60;
const LINE_LENGTH = 150;
/** The first request does not wait longer for a huge repository. */
const GIT_WAIT_MS = 1500;
const STATUS = [
  "--no-optional-locks",
  "-c",
  "color.status=false",
  "-c",
  "core.quotePath=false",
  "status",
  "--short",
  "--branch",
  "--ignore-submodules",
];

const first = (items: readonly string[], count: number): string[] => [
  ...items.slice(0, count).map((item) => (item.length > LINE_LENGTH ? opening(item, LINE_LENGTH) : item)),
  ...andMore(items, count),
];

async function gitStatus(root: string, system: System): Promise<string> {
  if (!repositoryAround(root)) return "No git repository.";
  const output = await unlessAborted(gitOutput(STATUS, root, system), AbortSignal.timeout(GIT_WAIT_MS));
  const [branch = "", ...changes] = output?.toString().trimEnd().split("\n") ?? [];
  if (!branch) return "A git repository.";
  return [
    `Git branch: ${branch.slice(3)}`,
    ...(changes.length > 0 ? first(changes, MAX_STATUS_LINES) : ["No uncommitted changes."]),
  ].join("\n");
}

async function topLevel(root: string): Promise<string> {
  const entries = await readdir(root, { withFileTypes: true }).catch(() => []);
  const names = entries
    .filter(({ name }) => name !== ".git")
    .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
  return `Top level: ${first(names.sort(), MAX_NAMES).join(" ") || "empty"}`;
}

/** Undefined with no folder open. */
export async function overviewOf(system: System): Promise<string | undefined> {
  const { roots } = system.paths;
  const parts = roots.map(async (root) =>
    [...(roots.length > 1 ? [root] : []), ...(await Promise.all([gitStatus(root, system), topLevel(root)]))].join("\n"),
  );
  return roots.length > 0
    ? `The workspace as you begin:\n${enclose("data", (await Promise.all(parts)).join("\n\n"))}`
    : undefined;
}

/** Putting it on the PATH would let the workspace supply any program that a rule allows. */
export function inactivePython({ paths, environment }: System): string | undefined {
  const scripts = process.platform === "win32" ? "Scripts" : "bin";
  const name = [".venv", "venv", "env"].find((one) => existsSync(join(paths.cwd, one, "pyvenv.cfg")));
  if (!name || environment.VIRTUAL_ENV === join(paths.cwd, name)) return undefined;
  return `The project's is not activated. Run it and its tools as ${name}/${scripts}/python and so on.`;
}
