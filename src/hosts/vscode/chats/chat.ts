import type * as vscode from "vscode";
import type { ChatMessage } from "../../../presenter/chat-protocol.ts";
import { glanceOf, titleOf, untilOutdatedMs, type Glance } from "../../../presenter/glance.ts";
import { draftOf, type Presenter } from "../../../presenter/presenter.ts";
import type { Draft, Paths, SavedDraft, Session, SessionEvent } from "../../../session/index.ts";
import { isEmpty, joined } from "../../../util/drafts.ts";
import { messageOf } from "../../../util/errors.ts";
import { showError } from "../dialogs.ts";

/** "outdated": something that the views show has changed, and the session has no event for it. */
export type ChatEvent = SessionEvent | { type: "outdated" };

/** Where a conversation is shown: the sidebar or a tab. */
export interface Place {
  readonly isVisible: boolean;
  /** False: the page is not listening yet. */
  post: (message: ChatMessage) => boolean;
  postWhenReady: (message: ChatMessage) => void;
}

/** One open conversation of this window, whether it is shown or not. */
export class Chat implements vscode.Disposable {
  place: Place | undefined;
  /** Its last turn ended while the user was not looking. */
  isUnseen = false;
  lastUsedAt = Date.now();
  private known: Glance | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly mute: () => void;

  constructor(
    readonly presenter: Presenter,
    readonly draft: SavedDraft,
    private readonly onEvent: (event: ChatEvent) => void,
  ) {
    this.session.expectsUser = (): boolean => this.place !== undefined || (this.isUnseen && !this.glance.isInWorktree);
    this.mute = this.session.on((event) => {
      if (event.type === "messageReturned") this.addToDraft(draftOf(event.message));
      this.tell(event);
    });
    this.awaitNextChange();
  }

  get session(): Session {
    return this.presenter.session;
  }

  get id(): string {
    return this.session.id;
  }

  get title(): string {
    return titleOf(this.presenter);
  }

  get paths(): Paths {
    return this.session.services.workspace.paths;
  }

  get isVisible(): boolean {
    return this.place?.isVisible ?? false;
  }

  get glance(): Glance {
    return (this.known ??= glanceOf(this.presenter, this.isUnseen));
  }

  /** Closing it would stop something. */
  get isBusy(): boolean {
    const { activity, jobs } = this.session.status();
    return activity !== undefined || jobs.length > 0;
  }

  /** Nothing has been said, typed, named or made in it. */
  get isBlank(): boolean {
    const { records } = this.session.log;
    return isEmpty(this.draft.value) && records.every(({ type }) => ["header", "mode", "setup"].includes(type));
  }

  post(message: ChatMessage): void {
    this.place?.postWhenReady(message);
  }

  /** Adds to what the user is typing, and never replaces it. With an error, it is a message that was not sent. */
  addToDraft(draft: Draft, error?: string): void {
    if (this.place?.post({ type: "compose", draft, error })) return;
    if (this.session.log.writable) this.draft.update(joined(this.draft.value, draft));
    if (error) showError(error);
  }

  /** A session writes its failures into the chat, so only those that it could not write need a notification. */
  async work<Result>(running: Promise<Result>): Promise<Result | undefined> {
    const { records } = this.session.log;
    try {
      return await running;
    } catch (error) {
      if (records.findLast((record) => record.type === "notice")?.text !== messageOf(error)) showError(error);
      return undefined;
    }
  }

  markSeen(): void {
    if (!this.isUnseen) return;
    this.isUnseen = false;
    this.refresh();
  }

  refresh(): void {
    this.presenter.transcript.refreshWaits();
    this.tell({ type: "outdated" });
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.mute();
  }

  private tell(event: ChatEvent): void {
    const inner = event.type === "subagent" ? event.event : event;
    if (inner.type !== "streamed" && inner.type !== "printed") this.known = undefined;
    if (inner.type === "activityChanged") this.lastUsedAt = Date.now();
    const movesClock =
      inner.type === "recorded" ? inner.record.type === "response" : ["waiting", "outdated"].includes(inner.type);
    if (movesClock) this.awaitNextChange();
    this.onEvent(event);
  }

  /** One timer, set for the moment that matters: nothing is polled. */
  private awaitNextChange(): void {
    clearTimeout(this.timer);
    const ms = untilOutdatedMs(this.presenter);
    if (ms !== undefined) this.timer = setTimeout(this.refresh.bind(this), ms + 1);
  }
}
