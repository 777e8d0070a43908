import { spawn, type ChildProcess } from "node:child_process";
import { basename } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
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

const shellName = (shell: string): string =>
  basename(shell.replaceAll("\\", "/"))
    .replace(/\.exe$/i, "")
    .toLowerCase();

export const isPosixShell = (shell: string): boolean => /^(ba|z|da|k|a)?sh$/.test(shellName(shell));

/** The editor's terminal profile may be any program, such as wsl.exe, whose paths are not the workspace's. */
export const usableShell = (preferred: string, environment: Environment): string =>
  isPosixShell(preferred) || /^(fish|nu|t?csh|cmd|pwsh|powershell)$/.test(shellName(preferred))
    ? preferred
    : defaultShell(environment);

/** For the model. */
export const describeShell = (shell: string): string =>
  ({ powershell: "Windows PowerShell 5.1, which has no && or ||", pwsh: "PowerShell 7" })[shellName(shell)] ??
  shellName(shell);

/** Left alone, it writes in the console's code page, and gives every failed program the exit code 1. */
const forPowerShell = (command: string): string =>
  `[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false); ${command}\nif (-not $?) { exit $(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }) }`;

export function shellArguments(shell: string, command: string): string[] {
  const name = shellName(shell);
  if (name === "cmd") return ["/d", "/s", "/c", `"${command}"`];
  // The default policy refuses scripts such as npm.ps1. This one holds for the process alone.
  if (name === "powershell" || name === "pwsh")
    return ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command", forPowerShell(command)];
  return ["-c", command];
}

/** The editor sets these for its own processes. With them, an Electron app starts as plain Node. */
const EDITORS_VARIABLE = /^(ELECTRON_|VSCODE_(?!GIT_)|CHROME_CRASHPAD_PIPE_NAME$|ORIGINAL_XDG_CURRENT_DESKTOP$)/;

/** For any process that Simmer starts on the model's behalf. */
export function withoutKeys(environment: Environment): Environment {
  return Object.fromEntries(
    Object.entries(environment).filter(([name]) => !KEY_VARIABLES.includes(name.toUpperCase())),
  );
}

/** The user's own, as they would have it in a terminal. */
export const inheritedEnvironment = (environment: Environment): Environment =>
  Object.fromEntries(Object.entries(withoutKeys(environment)).filter(([name]) => !EDITORS_VARIABLE.test(name)));

/** Without CDPATH, so that `cd` goes where the line says. */
export function commandEnvironment(environment: Environment): Environment {
  const { CDPATH: _, ...kept } = inheritedEnvironment(environment);
  return { ...kept, ...UNATTENDED };
}

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  environment: Environment;
  /** What it can read from descriptor 3, and what it has written to 4. */
  pipes?: { input: Buffer; onOutput: (output: string) => void };
}

export function launch({ program, args, cwd, environment, pipes }: Launch): ChildProcess {
  const child = spawn(program, args, {
    cwd,
    env: environment,
    stdio: ["ignore", "pipe", "pipe", ...(pipes ? (["pipe", "pipe"] as const) : [])],
    // A group of its own, so that the whole tree can be ended.
    detached: !WINDOWS,
    windowsHide: true,
    windowsVerbatimArguments: shellName(program) === "cmd",
  });
  if (pipes) {
    // A program that uses neither says why itself.
    (child.stdio[3] as Writable).on("error", () => undefined).end(pipes.input);
    text(child.stdio[4] as Readable).then(pipes.onOutput, () => undefined);
  }
  return child;
}
