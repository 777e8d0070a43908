// The registry of a process's live sessions, and of the workspaces that they share.
import { join } from "node:path";
import envPaths from "env-paths";
import pLimit from "p-limit";
import { asMarkdown } from "../log/as-text.ts";
import { READ_ONLY, type Conversation } from "../log/conversation.ts";
import { SavedDraft } from "../log/draft.ts";
import { Store, type Listing } from "../log/store.ts";
import { Accounts } from "../spending/accounts.ts";
import { Paths } from "../workspace/paths.ts";
import { Workspace, type OpenDocuments } from "../workspace/workspace.ts";
import { Worktree } from "../workspace/worktree/worktree.ts";
import { moveHome, workspaceFor, worktreeOf, type Seat } from "./seat.ts";
import { Session } from "./session.ts";

const DATA_FOLDER = envPaths("simmer", { suffix: "" }).data;

/** Where the headless entry keeps the conversations of all workspaces. */
export const HEADLESS_STORE = join(DATA_FOLDER, "conversations");

interface Live {
  session: Session;
  conversation: Conversation;
}

export class Sessions {
  private readonly store: Store;
  private readonly accounts: Accounts;
  private readonly live = new Map<string, Live>();
  private readonly workspaces = new Map<string, Workspace>();
  /** Two requests for one conversation get one session. */
  private readonly oneAtATime = pLimit(1);

  /** Worktrees hold the user's work, so they lie apart from the conversations, which an editor may delete with Simmer. */
  constructor(
    readonly folder: string,
    private readonly worktreesFolder: string = join(DATA_FOLDER, "worktrees"),
  ) {
    this.store = new Store(folder);
    this.accounts = new Accounts(folder);
  }

  /** The same folders give the same workspace, so that their files have one owner. */
  async workspaceAt(folders: readonly string[], documents?: OpenDocuments): Promise<Workspace> {
    const paths = await Paths.at(folders);
    const key = JSON.stringify(paths.roots);
    const workspace = this.workspaces.get(key) ?? new Workspace(paths, this.folder, documents);
    this.workspaces.set(key, workspace);
    return workspace;
  }

  get(id: string): Session | undefined {
    return this.live.get(id)?.session;
  }

  async create(seat: Seat): Promise<Session> {
    return this.start(await this.store.create(), seat);
  }

  async createInWorktree(seat: Seat): Promise<Session> {
    const { site } = await Worktree.create(seat.home, seat.environment, this.worktreesFolder);
    const conversation = await this.store.create();
    conversation.append({ type: "moved", essential: true, worktree: site });
    return this.start(conversation, seat);
  }

  /** One that is live already keeps its host. One that another process has is read-only. */
  open(id: string, seat: Seat): Promise<Session> {
    return this.oneAtATime(async () => this.get(id) ?? this.start(await this.store.open(id), seat));
  }

  /** A read-only session gives way to a writable one once the other process has let go. Undefined: not yet. */
  takeOver(id: string, seat: Seat): Promise<Session | undefined> {
    return this.oneAtATime(async () => {
      if (!this.store.has(id) || !(await this.store.isFree(id))) return undefined;
      const conversation = await this.store.open(id);
      await this.end(id);
      return this.start(conversation, seat);
    });
  }

  /** It takes along the messages that wait. One of a conversation in a worktree gets a worktree of its own. */
  async branch(id: string, seat: Seat): Promise<Session> {
    const copy = await this.borrow(id, async (source) => {
      const branched = await this.copyOf(source, seat, source.state.choices.worktree !== undefined);
      for (const { input } of source.queue.values()) branched.append({ type: "queued", input });
      return branched;
    });
    const session = await this.start(copy, seat);
    session.rename(`${session.log.state.choices.title ?? "Conversation"} (branch)`);
    return session;
  }

  async branchIntoWorktree(id: string, seat: Seat): Promise<Session> {
    return this.start(await this.borrow(id, (source) => this.copyOf(source, seat, true)), seat);
  }

  /**
   * Removes a live session's worktree and closes the session, which works in the user's folder from then on. Where that
   * would lose something, `mayLose` decides. False: the worktree stays.
   */
  async removeWorktree(id: string, mayLose: (loss: string) => Promise<boolean>): Promise<boolean> {
    const session = this.get(id);
    const worktree = session?.services.workspace.worktree;
    if (!session || !worktree) return true;
    if (!session.log.writable) throw new Error(READ_ONLY);
    const foreseen = await worktree.loss();
    if (foreseen && !(await mayLose(foreseen))) return false;
    await this.close(id);
    // Its turn or its jobs may have gone on writing.
    const loss = !foreseen && (await worktree.loss());
    if (loss && !(await mayLose(loss))) return false;
    const { folder, top } = worktree.site;
    const isApplied = (await worktree.changes().catch(() => undefined))?.length === 0;
    await this.borrow(id, (conversation) => {
      moveHome(conversation, { from: folder, to: isApplied ? top : undefined });
    });
    await worktree.remove();
    return true;
  }

  draftOf(id: string): Promise<SavedDraft> {
    return SavedDraft.in(this.store.pathOf(id));
  }

  /** A conversation in which nothing was said, named or made is not kept. */
  close(id: string): Promise<void> {
    return this.oneAtATime(async () => {
      const conversation = this.live.get(id)?.conversation;
      if (!conversation) return;
      const { writable, records, state, damagedLines, skipped } = conversation;
      const isUsed =
        records.some(({ type }) => type === "queued" || type === "title") ||
        state.choices.worktree !== undefined ||
        damagedLines.length + skipped.length > 0;
      await this.end(id);
      if (writable && !isUsed) await this.store.delete(id);
      else await this.accounts.current(id);
    });
  }

  async closeAll(): Promise<void> {
    const ids = [...this.live.keys()];
    await Promise.allSettled(ids.map((id) => this.end(id)));
    await Promise.allSettled(ids.map((id) => this.accounts.current(id)));
    await Promise.all([...this.workspaces.values()].map((workspace) => workspace.close()));
  }

  has(id: string): boolean {
    return this.store.has(id);
  }

  /** Stored conversations, newest first. With a query, those whose title or messages hold it. */
  list(query = "", signal?: AbortSignal): Promise<Listing[]> {
    return query ? this.store.search(query, signal) : this.store.list();
  }

  /** For a folder that holds the conversations of many workspaces. */
  async listWithWorkspaces(): Promise<(Listing & { workspace: string })[]> {
    const listed = await pLimit(1).map(await this.store.list(), async (listing) => ({
      ...listing,
      workspace: (await this.accounts.current(listing.id))?.workspace ?? "",
    }));
    return listed.filter(({ workspace }) => workspace);
  }

  rename(id: string, title: string): Promise<unknown> {
    return this.borrow(id, (conversation) => conversation.append({ type: "title", title }));
  }

  asMarkdown(id: string): Promise<string> {
    return this.borrow(id, asMarkdown);
  }

  async delete(id: string): Promise<void> {
    await this.close(id);
    if (this.store.has(id)) await this.accounts.outlive(id, () => this.store.delete(id));
  }

  private async start(conversation: Conversation, seat: Seat): Promise<Session> {
    try {
      const session = new Session(conversation, seat.hostIn(await workspaceFor(conversation, seat)));
      this.live.set(session.id, { session, conversation });
      return session;
    } catch (error) {
      conversation.close();
      throw error;
    }
  }

  private async end(id: string): Promise<void> {
    const session = this.get(id);
    this.live.delete(id);
    await session?.close();
    const { workspace } = session?.services ?? {};
    if (workspace?.worktree) await workspace.close();
  }

  /** The copy keeps its source's cache. */
  private async copyOf(source: Conversation, seat: Seat, inWorktree: boolean): Promise<Conversation> {
    if (!inWorktree) return this.store.branch(source);
    const origin = this.get(source.id)?.services.workspace.worktree ?? worktreeOf(source, seat);
    const { site } = await Worktree.create(seat.home, seat.environment, this.worktreesFolder, origin);
    const copy = await this.store.branch(source);
    const files = { from: origin?.site.folder ?? site.top, to: site.folder };
    copy.append({ type: "moved", essential: true, worktree: site, files });
    return copy;
  }

  /** Lends any conversation, live or stored. */
  private borrow<Result>(id: string, use: (conversation: Conversation) => Result | Promise<Result>): Promise<Result> {
    return this.oneAtATime(async () => {
      const live = this.live.get(id)?.conversation;
      const conversation = live ?? (await this.store.open(id));
      try {
        return await use(conversation);
      } finally {
        if (!live) conversation.close();
      }
    });
  }
}
