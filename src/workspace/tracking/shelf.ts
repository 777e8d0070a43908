import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE } from "../../log/blobs.ts";
import { listAt } from "../../util/collections.ts";

const SMALLEST_SLOT = 256;

export interface Slot {
  offset: number;
  length: number;
}

/** Sizes go up in powers of two, so that a freed slot fits the next version of its file. */
const roomFor = (length: number): number => Math.max(SMALLEST_SLOT, 2 ** Math.ceil(Math.log2(length)));

/**
 * Copies of the workspace's files as they are now, so that what a command destroys can still be journalled. They share
 * one scratch file, which has no name and so goes with the process, however that ends.
 */
export class Shelf {
  bytes = 0;
  private end = 0;
  private readonly freed = new Map<number, number[]>();
  private readonly descriptor: number;

  constructor(folder: string) {
    const path = join(folder, `.shelf-${randomUUID()}`);
    this.descriptor = openSync(path, "wx+", PRIVATE_FILE);
    unlinkSync(path);
  }

  put(data: Buffer): Slot {
    const room = roomFor(data.length);
    const offset = this.freed.get(room)?.pop() ?? (this.end += room) - room;
    for (let done = 0; done < data.length;)
      done += writeSync(this.descriptor, data, done, data.length - done, offset + done);
    this.bytes += data.length;
    return { offset, length: data.length };
  }

  get({ offset, length }: Slot): Buffer {
    const data = Buffer.alloc(length);
    readSync(this.descriptor, data, 0, length, offset);
    return data;
  }

  free({ offset, length }: Slot): void {
    listAt(this.freed, roomFor(length)).push(offset);
    this.bytes -= length;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
