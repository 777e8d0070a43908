import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** Hidden files count, ignored ones do not, and the user's own ripgrep settings have no say. */
const COMMON_ARGS = ["--no-config", "--no-messages", "--hidden", "--no-require-git"];
const LAST_ARGS = ["--glob=!.git", "--"];

interface Run {
  executable: string;
  args: readonly string[];
  paths: readonly string[];
  cwd: string;
  signal?: AbortSignal;
}

/** Passes on each line of output, until `onLine` returns false. */
export async function runRipgrep(
  { executable, args, paths, cwd, signal }: Run,
  onLine: (line: string) => boolean,
): Promise<void> {
  const child = spawn(executable, [...COMMON_ARGS, ...args, ...LAST_ARGS, ...paths], {
    cwd,
    signal,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const lines = createInterface({ input: child.stdout }).on("line", (line) => {
    if (child.killed || onLine(line)) return;
    child.kill();
    lines.close();
    child.stdout.destroy();
  });
  // Left alone, Node reads megabytes of a full pipe before anything else gets a turn.
  child.stdout.on("data", () => {
    child.stdout.pause();
    setImmediate(() => child.stdout.resume());
  });
  const [complaint] = await Promise.all([text(child.stderr), once(child, "close")]);
  if (child.exitCode === 2 && complaint && !child.killed) throw new Error(complaint.trim());
}
