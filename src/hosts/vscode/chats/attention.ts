// Tells a user who is not looking at a conversation that its turn has ended, or needs them.
import * as vscode from "vscode";
import { counted } from "../../../util/format.ts";
import { opening } from "../../../util/text.ts";
import { inert } from "../dialogs.ts";
import type { Chat } from "./chat.ts";
import type { Chats } from "./chats.ts";

const TEXT_LENGTH = 120;
const TITLE_LENGTH = 30;

export class Attention {
  private readonly announced = new WeakMap<Chat, string>();
  private readonly inTurn = new WeakSet<Chat>();

  /** While the list is in sight, it says enough. */
  constructor(
    private readonly chats: Chats,
    private readonly isListVisible: () => boolean,
    private readonly show: (chat: Chat) => Promise<void>,
  ) {
    chats.onEvent(({ chat, event }) => {
      if (event.type === "activityChanged") this.followTurn(chat);
    });
  }

  /** Call it when what is in sight may have changed. A badge of 0 is hidden: VS Code does not clear an undefined one. */
  takeStock(): vscode.ViewBadge {
    for (const chat of this.chats.all) {
      this.announceQuestion(chat);
      if (chat.isVisible) chat.markSeen();
    }
    const { length } = this.chats.all.filter(
      ({ isUnseen, presenter }) => isUnseen || presenter.questions.views.length > 0,
    );
    return { value: length, tooltip: `${counted(length, "conversation waits", "conversations wait")} for you` };
  }

  private announceQuestion(chat: Chat): void {
    const [first] = chat.presenter.questions.views;
    if (!first || chat.isVisible || this.isListVisible() || this.announced.get(chat) === first.id) return;
    this.announced.set(chat, first.id);
    const where = this.chats.all.length > 1 ? ` in “${opening(chat.title, TITLE_LENGTH)}”` : "";
    this.notify(chat, `Simmer is waiting for you${where}: ${first.title}`);
  }

  private followTurn(chat: Chat): void {
    const { activity, canResume, hasPlan } = chat.session.status();
    if (activity === "turn") this.inTurn.add(chat);
    if (activity === "turn" || !this.inTurn.delete(chat) || chat.isVisible) return;
    chat.isUnseen = true;
    chat.refresh();
    if (this.isListVisible()) return;
    const failure = chat.glance.state === "failed" && chat.session.log.records.findLast((one) => one.type === "notice");
    if (failure) this.notify(chat, `Simmer has failed: ${failure.text}`);
    else this.notify(chat, `Simmer has ${canResume ? "stopped" : hasPlan ? "a plan" : "finished"}: ${chat.title}`);
  }

  private notify({ id }: Chat, text: string): void {
    void vscode.window.showInformationMessage(inert(opening(text, TEXT_LENGTH)), "Show").then((choice) => {
      const chat = this.chats.get(id);
      return choice && chat ? this.show(chat) : undefined;
    });
  }
}
