import { dirname, join } from "node:path";
import type { FileChange } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { messageOf } from "../util/errors.ts";
import { opening } from "../util/text.ts";
import { ChangeWatcher } from "../workspace/change-watcher.ts";
import { isPosixShell } from "../workspace/commands/launch.ts";
import type { Host } from "./host.ts";

/** Records what commands change in each root, so that a rewind can restore it. A failure never stops the command. */
export class CommandChanges {
  private readonly watchers: ChangeWatcher[];
  private gaveUp = false;

  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
  ) {
    this.watchers = (host.watchesCommands ? host.workspace.roots : []).map(
      (root, index) => new ChangeWatcher(root, join(dirname(conversation.path), `snapshots-${index}`)),
    );
  }

  async around<Result>(run: () => Promise<Result>, command?: string): Promise<[Result, FileChange[]]> {
    if (this.gaveUp || this.watchers.length === 0 || (await this.changesNothing(command))) return [await run(), []];
    const trees = await Promise.all(this.watchers.map((watcher) => watcher.snapshot())).catch((error: unknown) => {
      this.gaveUp = true;
      return this.warn("commands in this workspace change", error);
    });
    const result = await run();
    const changes = await Promise.all(
      trees.map(async (tree, index) => (await this.watchers[index]?.changesSince(tree, this.conversation.blobs)) ?? []),
    ).catch((error: unknown) => this.warn("this command changed", error));
    return [result, changes.flat()];
  }

  async dispose(): Promise<void> {
    if (this.conversation.writable) await Promise.all(this.watchers.map((watcher) => watcher.dispose()));
  }

  /** Looking over a large workspace takes far longer than most such commands do. */
  private async changesNothing(command: string | undefined): Promise<boolean> {
    if (command === undefined) return false;
    const { onlyLooks } = await import("../tools/approval/commands.ts");
    return onlyLooks(command, isPosixShell(this.host.shell));
  }

  private warn(what: string, error: unknown): never[] {
    this.conversation.tryToReport("warning", `A rewind cannot restore what ${what}: ${opening(messageOf(error), 200)}`);
    return [];
  }
}
