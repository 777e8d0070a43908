import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storing } from "../util/errors.ts";
import { sha256 } from "../util/text.ts";

export const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;

/** Images, whole tool outputs and file versions, kept beside the log under their hash, and checked against it. */
export class Blobs {
  /** The sizes of those that this process has written or checked. */
  private readonly sound = new Map<string, number>();

  constructor(readonly folder: string) {}

  /** Also mends a damaged copy. */
  put(data: string | Uint8Array): string {
    const hash = sha256(data);
    if (this.has(hash)) return hash;
    storing(this.folder, () => {
      mkdirSync(this.folder, { recursive: true, mode: PRIVATE_FOLDER });
      writeFileSync(join(this.folder, hash), data, { mode: PRIVATE_FILE });
    });
    this.sound.set(hash, Buffer.byteLength(data));
    return hash;
  }

  /** Cheap enough for every step: a blob is read only the first time, or when its size has changed. */
  has(hash: string): boolean {
    const stats = statSync(join(this.folder, hash), { throwIfNoEntry: false });
    return stats !== undefined && (this.sound.get(hash) === stats.size || this.find(hash) !== undefined);
  }

  /** Undefined where it is missing or damaged. */
  find(hash: string): Buffer | undefined {
    const path = join(this.folder, hash);
    const data = existsSync(path) ? readFileSync(path) : undefined;
    this.sound.delete(hash);
    if (!data || sha256(data) !== hash) return undefined;
    this.sound.set(hash, data.length);
    return data;
  }

  get(hash: string): Buffer {
    const data = this.find(hash);
    if (!data) throw new Error(`The saved copy in ${join(this.folder, hash)} is missing or damaged.`);
    return data;
  }

  /** For an image that `has` has vouched for. Every request sends them all, so they are not hashed again. */
  base64(hash: string): string {
    return readFileSync(join(this.folder, hash), "base64");
  }
}
