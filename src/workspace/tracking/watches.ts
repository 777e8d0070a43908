// Who made a change that turned up while commands ran. No operating system tells, so the agent is named only where the
// command's own words prove it, and the user only where the editor saw them do it. All else is of unknown authorship.
import { dirname } from "node:path";
import type { Author, FileChange } from "../../log/changes.ts";
import { listAt } from "../../util/collections.ts";
import type { Actor } from "../journal.ts";
import { isWithin } from "../paths.ts";

/** One command or MCP call, from its start to its end. */
export interface Watch extends Actor {
  /** What is running, as the user would know it. */
  during: string;
  /** The paths that it writes, where its line shows them all and nothing in it waits. */
  writes: readonly string[] | undefined;
  touchedByUser: Set<string>;
  /** Journalled while it was still running. */
  journalled: Set<string>;
}

/** The path itself first. */
export function withAncestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...withAncestors(dirname(path))];
}

function isNamedBy({ writes = [] }: Watch, change: FileChange, all: ReadonlyMap<string, FileChange>): boolean {
  const isNewFolder = !change.before && change.after?.type === "folder";
  return writes.some((named) => {
    // What lies in a folder counts only if the command made or removed the folder itself.
    const { before, after } = all.get(named) ?? {};
    const coversContents = (before?.type === "folder") !== (after?.type === "folder");
    return (
      named === change.path ||
      (coversContents && isWithin(named, change.path)) ||
      (isNewFolder && isWithin(change.path, named))
    );
  });
}

/** Writes each change to the journals that it concerns. */
export function journalChanges(changes: readonly FileChange[], watches: readonly Watch[]): void {
  const all = new Map(changes.map((change) => [change.path, change]));
  // A conversation hears of a change once, under the newest of its commands.
  const listeners = [...new Map(watches.map((watch) => [watch.journal, watch])).values()];
  const found = new Map(watches.map((watch) => [watch, new Map<Author, FileChange[]>()]));
  for (const change of changes) {
    const isUsers = withAncestors(change.path).some((path) =>
      watches.some(({ touchedByUser }) => touchedByUser.has(path)),
    );
    const claimants = isUsers ? [] : watches.filter((watch) => isNamedBy(watch, change, all));
    const by = isUsers ? "user" : claimants.length === 1 ? "agent" : "unknown";
    for (const watch of by === "agent" ? claimants : listeners)
      listAt(found.get(watch) ?? new Map<Author, FileChange[]>(), by).push(change);
    for (const { journalled } of watches) journalled.add(change.path);
  }
  for (const [{ journal, callId, during }, byAuthor] of found) {
    for (const [by, own] of byAuthor) journal.add({ by, callId, during, changes: own });
  }
}
