// One writer per log. A process files a claim and then reads the others: it is the writer only if none is alive.
// Lock libraries judge by a file's age, which takes the lock from an owner that is merely asleep.
import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  write,
  writeFileSync,
  writeSync,
  type Stats,
} from "node:fs";
import { hostname, uptime } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, storing } from "../util/errors.ts";
import { digest } from "../util/text.ts";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "./blobs.ts";
const HEARTBEAT_MS = 5000;
/** Another machine's process cannot be asked, so its claim lapses after this much silence. */
const SILENCE_MS = 30_000;
/** Two that claim at the same moment both step back, and try again after a random pause. */
const MAX_TRIES = 50;
const MAX_PAUSE_MS = 30;

const LINUX = process.platform === "linux";
/** Containers may share a host name, but not their process ids. */
const MACHINE = digest(hostname() + (LINUX ? readlinkSync("/proc/self/ns/pid") : ""));

export interface Lock {
  isHeld: () => boolean;
  release: () => void;
}

/** Undefined where there is no such process. On Linux it also tells two that were given the same id apart. */
export function identityOf(pid: number): string | undefined {
  try {
    if (LINUX) {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
        .replace(/^.*\) /s, "")
        .split(" ");
      const [state, startedAt = ""] = [fields[0], fields[19]];
      return state === "Z" ? undefined : `${pid}.${startedAt}`;
    }
    process.kill(pid, 0);
    return String(pid);
  } catch (error) {
    if (codeOf(error) === "EPERM") return String(pid);
    if (codeOf(error) === "ESRCH" || codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

function isAlive(name: string, silentMs: number): boolean {
  const [machine, owner = ""] = name.split("-");
  if (machine !== MACHINE) return silentMs < SILENCE_MS;
  // Elsewhere a process id alone may be one that was given out again after a reboot.
  return (LINUX || silentMs < uptime() * 1000) && identityOf(parseInt(owner)) === owner;
}

/** Clears away the dead claims. Times are the file system's, which is the one clock that all claimants share. */
function liveRivals(own: string): Stats[] {
  const [folder, now] = [dirname(own), statSync(own).mtimeMs];
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = path === own ? undefined : statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (isAlive(name, now - stats.mtimeMs)) return [stats];
    rmSync(path, { force: true });
    return [];
  });
}

/** A claim that has won is no longer empty. */
function hold(claim: string): Lock {
  const descriptor = openSync(claim, "r+");
  writeSync(descriptor, "held", 0);
  const heartbeat = setInterval(() => {
    write(descriptor, "held", 0, () => undefined);
  }, HEARTBEAT_MS).unref();
  return {
    isHeld: () => existsSync(claim),
    release(): void {
      clearInterval(heartbeat);
      closeSync(descriptor);
      rmSync(claim, { force: true });
    },
  };
}

function tryToLock(folder: string): Lock | "taken" | "contested" {
  const claim = join(folder, `${MACHINE}-${identityOf(process.pid) ?? ""}-${randomUUID()}`);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  writeFileSync(claim, "", { mode: PRIVATE_FILE });
  const rivals = liveRivals(claim);
  if (rivals.length === 0) return hold(claim);
  rmSync(claim);
  return rivals.some(({ size }) => size > 0) ? "taken" : "contested";
}

/** Makes this process the log's one writer, or gives undefined while another live one is. */
export async function acquireLock(path: string): Promise<Lock | undefined> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const outcome = storing(path, () => tryToLock(`${path}.claims`));
    if (outcome !== "contested") return outcome === "taken" ? undefined : outcome;
    await sleep(Math.random() * MAX_PAUSE_MS);
  }
  return undefined;
}
