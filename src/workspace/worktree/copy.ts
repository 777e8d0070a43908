// A worktree begins as a copy of the user's files, byte for byte. A checkout would lack what is not committed.
import { constants, existsSync } from "node:fs";
import { copyFile, lstat, mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { memoised } from "../../util/collections.ts";
import { unlessMissing } from "../../util/errors.ts";
import { MAX_TRACKED_PATHS } from "../../util/limits.ts";
import { isWithin } from "../paths.ts";
import type { System } from "../programs.ts";
import { linkTarget, onDisk } from "../raw-names.ts";
import { isSecretName, runsCode } from "../sensitive.ts";
import type { OpenDocuments } from "../workspace.ts";
import { fieldsOf, gitIn } from "./git.ts";

const FILES_AT_ONCE = 16;

/** Ignored, and yet needed to work: a `.env`, local instructions and an agent's set-up. */
const isSetUp = (name: string): boolean =>
  runsCode(name) || (!name.endsWith("/") && (isSecretName(name.replace(/.*\//, "")) || /\.md$/i.test(name)));

/** A repository inside it is one name. */
async function namesIn(top: string, system: System): Promise<string[]> {
  const list = async (...options: string[]): Promise<string[]> =>
    fieldsOf(await gitIn(top, system)(["ls-files", "-z", ...options]));
  const [wanted, ignored] = await Promise.all([
    list("--cached", "--others", "--exclude-standard"),
    list("--others", "--ignored", "--exclude-standard", "--directory"),
  ]);
  const setUp = ignored.filter(isSetUp);
  const inSetUp = setUp.length > 0 ? await list("--others", "--", ...setUp) : [];
  if (wanted.length > MAX_TRACKED_PATHS)
    throw new Error(`A worktree holds at most ${MAX_TRACKED_PATHS} files, and ${top} has ${wanted.length}.`);
  return [...new Set([...wanted, ...inSetUp.filter((name) => !name.endsWith("/"))])];
}

async function copyRepository(from: string, to: string, system: System): Promise<void> {
  const madeFolder = memoised((folder: string) => mkdir(onDisk(folder), { recursive: true }));
  // Git still lists the files of a folder that has become a link.
  const isFolder = memoised(async (folder: string): Promise<boolean> => {
    if (folder === from) return true;
    const stats = await lstat(onDisk(folder)).catch(unlessMissing);
    return stats?.isDirectory() === true && (await isFolder(dirname(folder)));
  });
  const names = (await namesIn(from, system)).values();
  const copyNext = async (): Promise<void> => {
    for (const name of names) {
      const [source, target] = [join(from, name), join(to, name)];
      const stats = (await isFolder(dirname(source))) && (await lstat(onDisk(source)).catch(unlessMissing));
      if (!stats) continue;
      await madeFolder(stats.isDirectory() ? target : dirname(target));
      if (stats.isSymbolicLink()) await symlink(onDisk(linkTarget(source)), onDisk(target));
      else if (stats.isFile()) await copyFile(onDisk(source), onDisk(target), constants.COPYFILE_FICLONE);
      else if (existsSync(join(source, ".git"))) await copyRepository(resolve(source), target, system);
    }
  };
  const outcomes = await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, copyNext));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/** As the user sees them, with the text that they have not saved. Submodules come as plain folders. */
export async function copyFiles(from: string, to: string, documents: OpenDocuments, system: System): Promise<void> {
  await copyRepository(from, to, system);
  for (const path of (await documents.unsavedPaths?.()) ?? []) {
    const target = to + path.slice(from.length);
    const isCopied = isWithin(from, path) && (await lstat(target).catch(unlessMissing))?.isFile();
    const unsaved = isCopied && (await documents.unsavedText(path));
    if (unsaved) await writeFile(target, unsaved.text);
  }
}
