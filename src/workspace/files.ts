import { access, constants, readFile, rm, stat } from "node:fs/promises";
import { writeFile } from "atomically";
import { unlessMissing } from "../util/errors.ts";
import { MAX_FILE_BYTES, megabytes } from "../util/limits.ts";

/** Access to the user's files. The editor's version sees unsaved text. */
export interface Files {
  /** Undefined where there is no such file. */
  read: (path: string) => Promise<Buffer | undefined>;
  /** May return a remark for the model, such as that the change is not saved yet. */
  write: (path: string, bytes: Buffer) => Promise<string | undefined>;
  remove: (path: string) => Promise<void>;
}

export const diskFiles: Files = {
  async read(path) {
    const stats = await stat(path).catch(unlessMissing);
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error(`${path} is not a regular file.`);
    if (stats.size > MAX_FILE_BYTES) {
      throw new Error(
        `${path} is ${megabytes(stats.size)}, over the limit of ${megabytes(MAX_FILE_BYTES)}. Use search or shell.`,
      );
    }
    return readFile(path);
  },

  async write(path, bytes) {
    // Renaming over a read-only file would succeed, against its owner's wish.
    await access(path, constants.W_OK).catch(unlessMissing);
    await writeFile(path, bytes);
    return undefined;
  },

  remove: (path) => rm(path, { force: true }),
};
