import { readFile, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { lock } from "proper-lockfile";
import { PRIVATE_FILE } from "./blobs.ts";
import { codeOf, StorageError, unlessMissing } from "../util/errors.ts";

export type Release = () => Promise<void>;

/** A lock that nobody has refreshed for this long is taken over. */
const STALE_MS = 15_000;

async function ownerIsDead(ownerFile: string): Promise<boolean> {
  const [pid, host] = (await readFile(ownerFile, "utf8").catch(unlessMissing))?.split("@") ?? [];
  if (host !== hostname()) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** Makes this process the log's one writer, or gives undefined while another live process is. */
export async function acquireLock(path: string, onLost: () => void): Promise<Release | undefined> {
  const ownerFile = `${path}.owner`;
  try {
    // Waiting for the lock to go stale would keep the user out right after a crash.
    if (await ownerIsDead(ownerFile)) {
      await rm(ownerFile, { force: true });
      await rm(`${path}.lock`, { recursive: true, force: true });
    }
    const release = await lock(path, { stale: STALE_MS, realpath: false, onCompromised: onLost });
    await writeFile(ownerFile, `${process.pid}@${hostname()}`, { mode: PRIVATE_FILE });
    return release;
  } catch (error) {
    if (codeOf(error) === "ELOCKED") return undefined;
    throw new StorageError(path, error);
  }
}
