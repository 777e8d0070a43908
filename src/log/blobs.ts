import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeFileSync } from "atomically";
import { storing } from "../util/errors.ts";
import { sha256 } from "../util/text.ts";

export const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;

/** Images, whole tool outputs and file versions, kept beside the log under their hash. */
export class Blobs {
  constructor(readonly folder: string) {}

  put(data: string | Uint8Array): string {
    const hash = sha256(data);
    const path = join(this.folder, hash);
    if (existsSync(path)) return hash;
    storing(this.folder, () => {
      mkdirSync(this.folder, { recursive: true, mode: PRIVATE_FOLDER });
      writeFileSync(path, data, { mode: PRIVATE_FILE, fsync: false });
    });
    return hash;
  }

  get(hash: string): Promise<Buffer> {
    return readFile(join(this.folder, hash));
  }

  base64(hash: string): string {
    return readFileSync(join(this.folder, hash), "base64");
  }
}
