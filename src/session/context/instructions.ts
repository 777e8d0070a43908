// AGENTS.md files: the user's own, each root's, and those in the folders of files that the agent has worked on.
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../../util/errors.ts";
import { cutMiddle } from "../../util/text.ts";
import { readFromDisk } from "../../workspace/disk.ts";
import { isWithin, type Paths } from "../../workspace/paths.ts";
import { decodeText, normalised } from "../../workspace/text-files.ts";
import type { Services } from "../host.ts";

const NAMES = ["agents.md", "claude.md"];
const MAX_LENGTH = 40_000;

export type Warn = (text: string) => void;

export const namesIn = (folder: string): Promise<string[]> =>
  readdir(folder).then(
    (names) => names.sort(),
    () => [],
  );

/** Reads a file that enters the prompt unasked. A cloned repository must not link it to something private. */
export async function readGuidance(path: string, { workspace, userFolder }: Services): Promise<string> {
  const place = await workspace.paths.locate(path);
  if (place.secret || (!place.inside && !isWithin(userFolder, path)))
    throw new Error(`${path} links to a secret or outside the workspace.`);
  return normalised(decodeText((await readFromDisk(place.path)) ?? Buffer.of(), path)).trim();
}

export async function instructionsIn(
  folders: readonly string[],
  services: Services,
  warn: Warn,
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const folder of folders) {
    const names = await namesIn(folder);
    const [name] = NAMES.flatMap((wanted) => names.filter((one) => one.toLowerCase() === wanted));
    if (!name) continue;
    const path = join(folder, name);
    try {
      const text = cutMiddle(await readGuidance(path, services), MAX_LENGTH, "Read the file for them.");
      if (text) found.set(`The user's instructions in ${services.workspace.paths.nameOf(path)}`, text);
    } catch (error) {
      warn(`Instructions were left out. ${messageOf(error)}`);
    }
  }
  return found;
}

/** The folders between each file and its root, outermost first. */
export function nestedFolders(files: Iterable<string>, { roots }: Paths): string[] {
  const folders = new Set<string>();
  const isNested = (folder: string): boolean => !roots.includes(folder) && roots.some((root) => isWithin(root, folder));
  for (const file of files) {
    for (let folder = dirname(file); !folders.has(folder) && isNested(folder); folder = dirname(folder))
      folders.add(folder);
  }
  return [...folders].filter((folder) => !folder.includes("node_modules")).sort();
}
