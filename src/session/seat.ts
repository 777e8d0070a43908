// Which files a conversation works on: the user's own, or those of its worktree.
import type { Conversation } from "../log/conversation.ts";
import type { RecordOf } from "../log/records.ts";
import type { Environment } from "../providers/transports/connection.ts";
import { Paths } from "../workspace/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Worktree } from "../workspace/worktree/worktree.ts";
import type { Host } from "./host.ts";

/** Where a session is opened: the user's workspace, and how to host it there or in a worktree of that. */
export interface Seat {
  home: Workspace;
  environment: Environment;
  hostIn: (workspace: Workspace) => Host;
}

/** Undefined too where its folder is gone. */
export function worktreeOf({ state }: Conversation, { home, environment }: Seat): Worktree | undefined {
  const worktree = state.choices.worktree && new Worktree(state.choices.worktree, home, environment);
  return worktree?.exists ? worktree : undefined;
}

/** What could run unasked in a copy must not do so in the user's own files. */
export function moveHome(conversation: Conversation, files: RecordOf<"moved">["files"]): void {
  conversation.append({ type: "moved", essential: true, files });
  const { mode } = conversation.state.choices;
  if (mode === "auto" || mode === "acceptEdits") conversation.append({ type: "mode", mode: "ask" });
}

export async function workspaceFor(conversation: Conversation, seat: Seat): Promise<Workspace> {
  const { home } = seat;
  const [site, worktree] = [conversation.state.choices.worktree, worktreeOf(conversation, seat)];
  if (site && !worktree && conversation.writable) {
    moveHome(conversation, { from: site.folder });
    conversation.tryToReport("warning", `Its worktree, ${site.folder}, is gone.`);
  }
  if (!worktree) return home;
  if (conversation.writable) await worktree.baseline.clearLocks();
  const workspace = new Workspace(await Paths.at(await worktree.madeRoots()), home.storage, home.documents, worktree);
  worktree.passing = (): readonly string[] => workspace.sentry.placeholders;
  worktree.edited = (): string[] =>
    conversation.records.flatMap((record) =>
      record.type === "changed" && record.by === "agent" && !record.during
        ? record.changes.map(({ path }) => path)
        : [],
    );
  return workspace;
}
