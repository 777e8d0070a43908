import pLimit from "p-limit";
import * as vscode from "vscode";
import { Presenter } from "../../presenter/presenter.ts";
import { Questions } from "../../presenter/questions.ts";
import type { Host, Session, SessionEvent, Sessions } from "../../session/index.ts";
import { messageOf } from "../../util/errors.ts";
import { reporting, showError } from "./dialogs.ts";
import type { Editor } from "./editor/editor.ts";
import { LAST_CONVERSATION } from "./state-keys.ts";

/** Time alone changes what the views say: the cache cools, and another window lets go of a conversation. */
const TICK_MS = 3000;

export type ShownEvent = SessionEvent | { type: "switched" | "windowChanged" };

type Start = (host: Host) => Promise<Session | undefined>;

/** The conversation that this window shows. Its events are passed on for as long as it is the one. */
export class Shown {
  private readonly oneAtATime = pLimit(1);
  private readonly ticker = setInterval(() => void reporting(() => this.tick()), TICK_MS);
  private current: { presenter: Presenter; mute: () => void } | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly editor: Editor,
    readonly events: vscode.EventEmitter<ShownEvent>,
  ) {}

  get presenter(): Presenter {
    if (!this.current) throw new Error("No conversation is open.");
    return this.current.presenter;
  }

  get session(): Session {
    return this.presenter.session;
  }

  /** The one that was open before a reload, or else a new one. */
  async resume(): Promise<void> {
    const { sessions } = this;
    const last = this.editor.context.workspaceState.get<string>(LAST_CONVERSATION);
    if (last && sessions.has(last)) await reporting(() => this.switchTo((host) => sessions.open(last, host)));
    if (!this.current) await this.switchTo((host) => sessions.create(host));
  }

  /** If the other does not open, the present one stays. */
  switchTo(start: Start): Promise<void> {
    return this.oneAtATime(async () => {
      const { editor, events, sessions, current: previous } = this;
      const [services, questions] = [editor.services(), this.newQuestions()];
      const session = await start({ services, user: questions });
      if (!session || session === previous?.presenter.session) return;
      previous?.mute();
      const presenter = new Presenter(session, services, questions);
      this.current = {
        presenter,
        mute: session.on((event) => {
          events.fire(event);
        }),
      };
      events.fire({ type: "switched" });
      const left = previous?.presenter.session.id;
      await Promise.all([
        editor.context.workspaceState.update(LAST_CONVERSATION, session.id),
        left && left !== session.id && sessions.close(left),
      ]);
    });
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

  dispose(): void {
    clearInterval(this.ticker);
    this.current?.mute();
  }

  private newQuestions(): Questions {
    const { documents } = this.editor;
    return new Questions({
      onChange: (): void => {
        this.events.fire({ type: "windowChanged" });
      },
      showDiff: (id, diff) => {
        const shown = reporting(() => documents.showProposal(id, diff));
        return (): void => void shown.then(() => reporting(() => documents.closeProposal(id)));
      },
    });
  }

  private async tick(): Promise<void> {
    if (!this.current) return;
    this.events.fire({ type: "windowChanged" });
    const { id, writable } = this.session.log;
    if (!writable)
      await this.switchTo(async (host) => (this.session.id === id ? this.sessions.takeOver(id, host) : undefined));
  }
}
