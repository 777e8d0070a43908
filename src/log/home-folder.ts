import { workspaceIn } from "./prompt-head.ts";
import type { LogRecord } from "./records.ts";

/** The user's folder that a conversation belongs to, by its `setup` and `moved` records. A worktree counts as its home. */
export function homeFolderIn(records: readonly LogRecord[]): string | undefined {
  const site = records.flatMap((record) => (record.type === "moved" ? (record.worktree ?? []) : [])).at(-1);
  return site?.home ?? workspaceIn(records.findLast((record) => record.type === "setup")?.setup.system ?? "");
}
