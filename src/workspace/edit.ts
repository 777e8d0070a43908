// One edit of one file. The journal comes first, so that no crash can leave a change without its earlier version.
import { constants, type Stats } from "node:fs";
import { access, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { sameVersion, type FileChange, type Version } from "../log/changes.ts";
import { unlessMissing } from "../util/errors.ts";
import { fileVersion, missingFolders, readFromDisk, statsOf, versionAt, writeToDisk } from "./disk.ts";
import type { Actor } from "./journal.ts";

/** Text that is open in an editor, and differs from what is on disk. */
export interface UnsavedText {
  text: string;
  replace: (text: string) => Promise<void>;
}

export type Revise = (current: Buffer | undefined) => Buffer;

export interface Edited {
  before: Buffer | undefined;
  after: Buffer;
  /** The change is in the editor, and not on disk. */
  unsaved: boolean;
  changes: FileChange[];
}

export class ChangedMeanwhile extends Error {
  constructor(path: string) {
    super(`Another program keeps writing to ${path}, so nothing was changed.`);
  }
}

export async function editUnsaved(
  { journal, callId }: Actor,
  path: string,
  open: UnsavedText,
  revise: Revise,
): Promise<Edited> {
  const before = Buffer.from(open.text);
  const after = revise(before);
  const version = (bytes: Buffer): Version => ({ type: "file", hash: journal.blobs.put(bytes) });
  // Some editors save what they are given, over what another program may have written.
  const onDisk = versionAt(path, (bytes) => journal.blobs.put(bytes));
  const changes = [{ path, before: version(before), after: version(after), unsaved: true, onDisk }];
  const record = journal.add({ by: "agent", callId, changes });
  await open.replace(String(after)).catch((error: unknown) => {
    journal.retract(record, changes, callId);
    throw error;
  });
  return { before, after, unsaved: true, changes };
}

interface DiskEdit {
  path: string;
  /** Its other hard links, which change with it. */
  twins: readonly string[];
  /** How the file was found. If that no longer holds when it is to be replaced, the edit throws ChangedMeanwhile. */
  found: Stats | undefined;
  revise: Revise;
}

export async function editOnDisk(
  { journal, callId }: Actor,
  { path, twins, found, revise }: DiskEdit,
): Promise<Edited> {
  const before = await readFromDisk(path);
  const after = revise(before);
  // Renaming over a read-only file would succeed, against its owner's wish.
  await access(path, constants.W_OK).catch(unlessMissing);
  const [oldHash, newHash] = [before && journal.blobs.put(before), journal.blobs.put(after)];
  const folders = missingFolders(dirname(path));
  await mkdir(dirname(path), { recursive: true });
  const made = folders.map((folder) => ({ path: folder, after: versionAt(folder) }));
  if (made.length > 0) journal.add({ by: "agent", callId, changes: made });

  const written: { record?: number; changes: FileChange[] } = { changes: [] };
  const onReady = (copy: Stats): void => {
    const now = statsOf(path);
    if (now?.ino !== found?.ino || now?.ctimeMs !== found?.ctimeMs || now?.size !== found?.size)
      throw new ChangedMeanwhile(path);
    const sides = {
      before: oldHash ? fileVersion(oldHash, now ?? copy) : undefined,
      after: fileVersion(newHash, now ?? copy),
    };
    written.changes = [path, ...twins].map((name) => ({ path: name, ...sides }));
    written.record = journal.add({ by: "agent", callId, changes: written.changes });
  };
  await writeToDisk(path, after, { onReady }).catch((error: unknown) => {
    const { record, changes } = written;
    if (record !== undefined && sameVersion(versionAt(path), changes[0]?.before))
      journal.retract(record, changes, callId);
    throw error;
  });
  return { before, after, unsaved: false, changes: [...made, ...written.changes] };
}
