// Whether a file is a copy of something that Simmer has no copy of itself. Only the command's words can tell, so this
// reads them loosely: a wrong yes leaves a file in place, with its name and the reason.
import { basename, join, relative, resolve } from "node:path";
import type { JournalEntry } from "../journal.ts";
import { isWithin } from "../paths.ts";

const COPIES = /^(cp|mv|cat|dd|rsync|tar|zip|gzip|bzip2|xz|zstd|7z|sqlite3)$/;

const commandsOf = ({ during = "" }: JournalEntry): string[][] =>
  during.split(/[;&|]/).map((command) => command.split(/[\s"'<>=()]+/).filter(Boolean));

/** As after `gzip big.db`, or `cp -r data backup`. */
export function mayHoldCopy(entry: JournalEntry, source: string): boolean {
  const namesSource = (word: string): boolean => word.split(/[/\\]/).includes(basename(source));
  const copiesSource = (words: string[]): boolean => words.some((word) => COPIES.test(word)) && words.some(namesSource);
  return entry.path !== source && entry.after?.type === "file" && commandsOf(entry).some(copiesSource);
}

/** Where the original of a file that `cp` or `ln` made would lie. A folder's copy has two readings. */
export function possibleOriginals(entry: JournalEntry, cwd: string): string[] {
  return commandsOf(entry).flatMap(([name, ...words]) => {
    const sources =
      name === "cp" || name === "ln"
        ? words.filter((word) => !word.startsWith("-")).map((word) => resolve(cwd, word))
        : [];
    const destination = sources.pop() ?? "";
    return sources.flatMap((source) =>
      [join(destination, basename(source)), destination]
        .filter((copy) => isWithin(copy, entry.path))
        .map((copy) => join(source, relative(copy, entry.path))),
    );
  });
}
