// Tells which paths have been touched, so that a step need not look at every file. Only Linux queues such events before
// the write returns and in one order, which makes "nothing else changed" provable. Libraries that hide this difference
// also hide lost events.
import { randomUUID } from "node:crypto";
import {
  readFileSync,
  statfsSync,
  statSync,
  unlinkSync,
  watch,
  writeFileSync,
  type FSWatcher,
  type Stats,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PRIVATE_FILE } from "../../log/blobs.ts";
import { codeOf } from "../../util/errors.ts";
import { nameFrom, onDisk } from "../raw-names.ts";

/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. On a shared or remote disk, others' writes cause no event. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010];
/** The editor and the user's dev servers need watches too. */
const SHARE_OF_WATCHES = 0.25;
const MARKER_TIMEOUT_MS = 2000;

const kernelLimit = (name: string): number => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, "utf8"));

/** Once it cannot be trusted it is off for good, and every look is a whole one. */
export class Feed {
  private touched = new Set<string>();
  private events = 0;
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly localDevices = new Set<number>();
  private limits: { watches: number; events: number } | undefined;
  private onMarker: ((name: string | null) => void) | undefined;

  constructor(
    private readonly scratch: string,
    private readonly onTouched: (path: string) => void,
  ) {
    if (process.platform !== "linux") return;
    this.attempt(() => {
      // Node does not report that the kernel's queue overflowed, so half of it counts as that.
      this.limits = {
        watches: kernelLimit("max_user_watches") * SHARE_OF_WATCHES,
        events: kernelLimit("max_queued_events") / 2,
      };
      this.keep(
        "",
        watch(scratch, (_, name) => this.onMarker?.(name)),
      );
    });
  }

  get isOn(): boolean {
    return this.limits !== undefined;
  }

  /** Call it before reading the folder, so that nothing falls between the two. */
  add(folder: string, { dev }: Stats): void {
    this.remove(folder);
    this.attempt(() => {
      if (!this.limits) return;
      const isLocal = this.localDevices.has(dev) || LOCAL_FILE_SYSTEMS.includes(statfsSync(onDisk(folder)).type);
      if (!isLocal || this.watchers.size >= this.limits.watches) {
        this.close();
        return;
      }
      this.localDevices.add(dev);
      const maxEvents = this.limits.events;
      const onEvent = (_: string, name: Buffer | null): void => {
        const path = name ? join(folder, nameFrom(name)) : folder;
        if (!name) this.forget();
        if (++this.events < maxEvents) this.touched.add(path);
        this.onTouched(path);
      };
      this.keep(folder, watch(onDisk(folder), { encoding: "buffer" }, onEvent));
    });
  }

  remove(folder: string): void {
    this.watchers.get(folder)?.close();
    this.watchers.delete(folder);
  }

  /** The next drain will not know what was touched. */
  forget(): void {
    this.events = Infinity;
  }

  /** Has the next drain hand out this path too. */
  putBack(path: string): void {
    this.touched.add(path);
  }

  /** The paths touched since the last call, or undefined where that is not known, as of `at` on the disk's own clock. */
  async drain(): Promise<{ at: number; touched: Set<string> | undefined }> {
    // Events arrive in order, so once this file's has, all that came before it have too.
    const marker = `.marker-${randomUUID()}`;
    const arrived = new Promise<void>((resolve) => {
      this.onMarker = (name): void => {
        if (name === marker) resolve();
      };
    });
    const path = join(this.scratch, marker);
    writeFileSync(path, "", { mode: PRIVATE_FILE });
    const at = statSync(path).mtimeMs;
    unlinkSync(path);
    const isWhole = this.isOn && (await this.arrivesInTime(arrived));
    const touched = isWhole && this.events < (this.limits?.events ?? 0) ? this.touched : undefined;
    [this.touched, this.events] = [new Set(), 0];
    return { at, touched };
  }

  close(): void {
    for (const folder of this.watchers.keys()) this.remove(folder);
    this.limits = undefined;
  }

  private async arrivesInTime(arrived: Promise<void>): Promise<boolean> {
    const timer = new AbortController();
    const timedOut = sleep(MARKER_TIMEOUT_MS, false, { signal: timer.signal });
    return Promise.race([arrived.then(() => true), timedOut]).finally(() => {
      timer.abort();
    });
  }

  private keep(folder: string, watcher: FSWatcher): void {
    watcher.unref().on("error", () => {
      this.close();
    });
    this.watchers.set(folder, watcher);
  }

  private attempt(subscribe: () => void): void {
    try {
      subscribe();
    } catch (error) {
      // The event of a folder that has gone, or closed to us, comes from the one above it.
      const isFolderFault = this.watchers.size > 0 && ["ENOENT", "ENOTDIR", "EACCES"].includes(codeOf(error) ?? "");
      if (!isFolderFault) this.close();
    }
  }
}
