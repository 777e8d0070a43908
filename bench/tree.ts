import { execFileSync } from "node:child_process";
import { writeFiles } from "../simulator/rig.ts";
import { prose } from "../simulator/samples.ts";

export const TREE_SIZES = [10_000, 100_000];
export const NEEDLE = { path: "packages/last/src/needle-in-haystack.ts", text: "findThisOneSymbol" };

const FILES_PER_FOLDER = 25;
const FILE_LENGTH = 1000;

/** A committed git repository of this many small source files. */
export function plantTree(root: string, count: number): void {
  for (let index = 1; index < count; index++) {
    const folder = Math.floor(index / FILES_PER_FOLDER);
    const name = prose(14, index).replaceAll(" ", "-");
    const path = `packages/p${Math.floor(folder / 40)}/src/m${folder % 40}/${name}-${index}.txt`;
    writeFiles(root, { [path]: prose(FILE_LENGTH, index) });
  }
  writeFiles(root, { [NEEDLE.path]: NEEDLE.text });
  const settings = ["user.name=bench", "user.email=bench@example.invalid", "gc.auto=0", "commit.gpgsign=false"];
  for (const args of [
    ["init", "--quiet"],
    ["add", "--all"],
    ["commit", "--quiet", "--message=tree"],
  ]) {
    execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd: root });
  }
  // Or writing the tree to disk would compete with what is measured.
  execFileSync("sync");
}
