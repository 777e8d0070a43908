// The open conversations of a window. All keep working, and commands act on the one in focus.
import pLimit from "p-limit";
import * as vscode from "vscode";
import { Presenter } from "../../../presenter/presenter.ts";
import { Questions } from "../../../presenter/questions.ts";
import type { Host, Seat, Services, Session, Sessions } from "../../../session/index.ts";
import { isEmpty } from "../../../util/drafts.ts";
import { opening } from "../../../util/text.ts";
import { reporting } from "../dialogs.ts";
import type { Editor } from "../editor/editor.ts";
import { LAST_CONVERSATION } from "../state-keys.ts";
import { Chat, type ChatEvent } from "./chat.ts";
import { OpenList } from "./open-list.ts";

/** Past this many, those that were used longest ago are closed. */
const MAX_RESTING = 10;
/** No event tells that another window has let go of a conversation. */
const TAKE_OVER_MS = 3000;
const TITLE_LENGTH = 60;

type Start<Result> = (newSeat: () => Seat) => Promise<Result>;

export class Chats implements vscode.Disposable {
  private readonly byId = new Map<string, Chat>();
  private readonly oneAtATime = pLimit(1);
  private readonly openList: OpenList;
  /** By the services of the session that asks through them. */
  private readonly questionsOf = new WeakMap<Services, Questions>();
  private ids = { inFocus: "", inSidebar: "" };
  private takeOverTimer: ReturnType<typeof setTimeout> | undefined;
  private isResumed = false;
  private readonly events = new vscode.EventEmitter<{ chat: Chat; event: ChatEvent }>();
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onEvent = this.events.event;
  /** One was opened, closed or replaced, or the focus has moved. */
  readonly onChange = this.changes.event;

  constructor(
    private readonly sessions: Sessions,
    private readonly editor: Editor,
  ) {
    this.openList = new OpenList(sessions.folder);
  }

  /** The oldest first. */
  get all(): Chat[] {
    return [...this.byId.values()];
  }

  get inSidebar(): Chat {
    const chat = this.get(this.ids.inSidebar);
    if (!chat) throw new Error("No conversation is open.");
    return chat;
  }

  get inFocus(): Chat {
    return this.get(this.ids.inFocus) ?? this.inSidebar;
  }

  get(id: string): Chat | undefined {
    return this.byId.get(id);
  }

  /** Calls back at each event of the one in focus, and when the focus moves. */
  followFocus(listener: () => void): vscode.Disposable {
    return vscode.Disposable.from(
      this.onChange(listener),
      this.onEvent(({ chat }) => {
        if (chat === this.inFocus) listener();
      }),
    );
  }

  /** Those that were open before a reload, or else a new one. */
  async resume(): Promise<void> {
    const last = this.editor.context.workspaceState.get<string>(LAST_CONVERSATION);
    const { ids, inSidebar = "" } = (await this.openList.read()) ?? { ids: last ? [last] : [], inSidebar: last };
    for (const id of ids.filter((one) => this.sessions.has(one))) await reporting(() => this.open(id));
    const { id } = this.get(inSidebar) ?? (await this.create());
    [this.ids, this.isResumed] = [{ inFocus: id, inSidebar: id }, true];
    this.changed();
  }

  create(): Promise<Chat> {
    return this.start((newSeat) => this.sessions.create(newSeat()));
  }

  open(id: string): Promise<Chat> {
    return this.oneAtATime(async () => this.get(id) ?? this.start((newSeat) => this.sessions.open(id, newSeat())));
  }

  async start(start: Start<Session>): Promise<Chat> {
    return this.adopt(await start(() => this.newSeat()));
  }

  async startSeveral(start: Start<Session[]>): Promise<Chat[]> {
    return pLimit(1).map(await start(() => this.newSeat()), (session) => this.adopt(session));
  }

  /** Removing a worktree closes its session. This gives the conversation as it is now, opened anew if need be. */
  reopen({ id }: Chat): Promise<Chat> {
    return this.oneAtATime(async () => {
      const present = this.get(id);
      if (present && present.session === this.sessions.get(id)) return present;
      return this.start((newSeat) => this.sessions.open(id, newSeat()));
    });
  }

  focus({ id }: Chat): void {
    if (this.ids.inFocus === id) return;
    this.ids.inFocus = id;
    this.changes.fire();
  }

  /** What it replaces stays open, unless that is blank. */
  async putInSidebar(chat: Chat): Promise<void> {
    const left = this.inSidebar;
    if (left === chat) return;
    this.ids.inSidebar = chat.id;
    chat.lastUsedAt = left.lastUsedAt = Date.now();
    this.changed();
    const isResting = (one: Chat): boolean =>
      !one.place && !one.isBusy && !one.isUnseen && !one.glance.isInWorktree && isEmpty(one.draft.value);
    const resting = this.all.filter(isResting).sort((one, other) => other.lastUsedAt - one.lastUsedAt);
    for (const one of resting.filter((each, index) => each.isBlank || index >= MAX_RESTING)) await this.close(one);
  }

  /** Gives the sidebar the latest other conversation that no tab shows, or a new one. */
  async vacateSidebar(chat: Chat): Promise<void> {
    if (chat !== this.inSidebar) return;
    const others = this.all.filter((one) => one !== chat && !one.place);
    const [latest] = others.sort((one, other) => other.lastUsedAt - one.lastUsedAt);
    this.ids.inSidebar = (latest ?? (await this.create())).id;
    this.changed();
  }

  /** It stops, and stays in the history. */
  async close(chat: Chat): Promise<void> {
    await this.vacateSidebar(chat);
    if (this.get(chat.id) !== chat) return;
    const { session, draft } = chat;
    // The history lists only what has a title.
    const name = opening(draft.value.text, TITLE_LENGTH) || session.services.workspace.worktree?.name;
    if (
      session.log.state.work.userMessages.length === 0 &&
      !session.log.state.choices.title &&
      session.log.writable &&
      (name ?? !isEmpty(draft.value))
    )
      session.rename(name ?? "Attachment");
    this.byId.delete(chat.id);
    this.changed();
    await Promise.all([this.sessions.close(chat.id), this.retire(chat)]);
  }

  dispose(): void {
    this.isResumed = false;
    clearTimeout(this.takeOverTimer);
    for (const chat of this.all) chat.dispose();
  }

  private newSeat(): Seat {
    const { editor } = this;
    return {
      home: editor.workspace,
      environment: process.env,
      hostIn: (workspace): Host => {
        const owner = (): Chat | undefined => this.all.find(({ presenter }) => presenter.questions === questions);
        const questions: Questions = new Questions({
          onChange: (): void => owner()?.refresh(),
          showDiff: (id, diff, isAskedFor): void => {
            const whose = this.byId.size > 1 ? owner()?.title : undefined;
            if (isAskedFor || owner()?.isVisible) void reporting(() => editor.documents.showProposal(id, diff, whose));
          },
          closeDiff: (id): void => void reporting(() => editor.documents.closeProposal(id)),
        });
        const services = editor.services(workspace, () => owner()?.isVisible ?? false);
        this.questionsOf.set(services, questions);
        return { services, user: questions };
      },
    };
  }

  private async adopt(session: Session): Promise<Chat> {
    const [replaced, draft] = [this.get(session.id), await this.sessions.draftOf(session.id)];
    const questions = this.questionsOf.get(session.services);
    if (!questions) throw new Error("That conversation was not opened by this window.");
    const chat: Chat = new Chat(new Presenter(session, questions), draft, (event) => {
      this.events.fire({ chat, event });
    });
    this.byId.set(chat.id, chat);
    this.changed();
    if (replaced) await this.retire(replaced);
    return chat;
  }

  private retire(chat: Chat): Promise<void> {
    chat.dispose();
    return this.editor.release(chat.session.services.workspace);
  }

  private changed(): void {
    if (!this.isResumed) return;
    this.changes.fire();
    this.awaitOtherWindows();
    void reporting(async () => {
      await this.openList.save(
        () => ({ ids: [...this.byId.keys()], inSidebar: this.ids.inSidebar }),
        (id) => this.sessions.has(id),
      );
      await this.editor.context.workspaceState.update(LAST_CONVERSATION, this.ids.inSidebar);
    });
  }

  private awaitOtherWindows(): void {
    clearTimeout(this.takeOverTimer);
    const readOnly = (): Chat[] =>
      this.all.filter(({ id, session }) => !session.log.writable && this.sessions.get(id) === session);
    const takeOver = async (): Promise<void> => {
      for (const { id } of readOnly()) {
        const session = this.get(id) && (await this.sessions.takeOver(id, this.newSeat()));
        if (session) await this.adopt(session);
      }
      this.awaitOtherWindows();
    };
    if (this.isResumed && readOnly().length > 0)
      this.takeOverTimer = setTimeout(() => void reporting(() => this.oneAtATime(takeOver)), TAKE_OVER_MS);
  }
}
