import { spawn, type ChildProcess, type ChildProcessByStdio } from "node:child_process";
import { basename } from "node:path";
import type { Readable } from "node:stream";
import { codeOf } from "../../util/errors.ts";
import type { Environment } from "../../providers/transports/connection.ts";
import { KEY_VARIABLES } from "../../providers/presets.ts";

const WINDOWS = process.platform === "win32";
/** Nobody is there to page, edit or type a password. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  TERM: "dumb",
  NO_COLOR: "1",
};

export const defaultShell = (environment: Environment): string =>
  environment.SHELL ?? (WINDOWS ? "powershell.exe" : "/bin/sh");

export const shellName = (shell: string): string =>
  basename(shell.replaceAll("\\", "/"))
    .replace(/\.exe$/i, "")
    .toLowerCase();

export const isPosixShell = (shell: string): boolean => /^(ba|z|da|k|a)?sh$/.test(shellName(shell));

export function shellArguments(shell: string, command: string): string[] {
  const name = shellName(shell);
  if (name === "cmd") return ["/d", "/s", "/c", `"${command}"`];
  if (name === "powershell" || name === "pwsh") return ["-NoProfile", "-NonInteractive", "-Command", command];
  return ["-c", command];
}

/** For any process that Simmer starts on the model's behalf. */
export function withoutKeys(environment: Environment): Environment {
  return Object.fromEntries(
    Object.entries(environment).filter(([name]) => !KEY_VARIABLES.includes(name.toUpperCase())),
  );
}

export interface Shell {
  path: string;
  cwd: string;
  environment: Environment;
}

export function launch(
  { path, cwd, environment }: Shell,
  command: string,
): ChildProcessByStdio<null, Readable, Readable> {
  return spawn(path, shellArguments(path, command), {
    cwd,
    env: { ...withoutKeys(environment), ...UNATTENDED },
    stdio: ["ignore", "pipe", "pipe"],
    // A group of its own, so that the whole tree can be ended.
    detached: !WINDOWS,
    windowsHide: true,
    windowsVerbatimArguments: shellName(path) === "cmd",
  });
}

export function killTree({ pid }: ChildProcess, signal: "SIGTERM" | "SIGKILL"): void {
  if (pid === undefined) return;
  if (WINDOWS) {
    spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true, stdio: "ignore" });
    return;
  }
  try {
    process.kill(-pid, signal);
  } catch (error) {
    if (codeOf(error) !== "ESRCH" && codeOf(error) !== "EPERM") throw error;
  }
}
