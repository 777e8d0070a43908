import type { User } from "../session/host.ts";
import type { RewindChoice, RewindOffer } from "../session/rewind.ts";
import type { Answer, Question } from "../tools/approval/rules.ts";
import { unlessAborted } from "../util/async.ts";
import { visibly } from "../util/format.ts";
import { labelOf } from "../workspace/grants.ts";
import type { ApprovalView, QuestionView, RewindView } from "./chat-protocol.ts";
import { patchOf } from "./patch.ts";
import { rewindCardOf } from "./rewind-card.ts";

const PREVIEW_LINES = 14;

export const alwaysLabel = ({ rules }: Question): string | undefined =>
  rules && `Always allow ${rules.map((rule) => `“${visibly(labelOf(rule))}”`).join(" and ")}`;

function approvalView(id: string, whole: Question): ApprovalView {
  const { diff, callId: _, rules: __, ...question } = whole;
  return {
    id,
    ...question,
    always: alwaysLabel(whole),
    patch: diff && patchOf(diff.before ?? "", diff.after, PREVIEW_LINES),
  };
}

type Waiting =
  | { view: ApprovalView; question: Question; settle: (answer: Answer) => void }
  | { view: RewindView; settle: (choice: RewindChoice | undefined) => void };

export interface QuestionHooks {
  onChange: () => void;
  /** Shows an edit beside the chat. The host may pass over one that the user has not asked to see. */
  showDiff: (id: string, diff: NonNullable<Question["diff"]>, isAskedFor: boolean) => void;
  closeDiff: (id: string) => void;
}

/** Asks the user through cards. They wait here, so a view that is reloaded gets them back. */
export class Questions implements User {
  private readonly waiting = new Map<string, Waiting>();

  constructor(private readonly hooks: QuestionHooks) {}

  get views(): QuestionView[] {
    return [...this.waiting.values()].map(({ view }) => view);
  }

  async approve(question: Question, signal: AbortSignal): Promise<Answer> {
    const id = crypto.randomUUID();
    if (question.diff) this.hooks.showDiff(id, question.diff, false);
    const answer = await this.ask<Answer>((settle) => ({ view: approvalView(id, question), question, settle }), signal);
    if (question.diff) this.hooks.closeDiff(id);
    return answer ?? { allowed: false };
  }

  chooseRewind(offer: RewindOffer, signal: AbortSignal): Promise<RewindChoice | undefined> {
    const view: RewindView = { id: crypto.randomUUID(), kind: "rewind", ...rewindCardOf(offer) };
    return this.ask<RewindChoice | undefined>((settle) => ({ view, settle }), signal);
  }

  answer(id: string, answer: Answer): void {
    const waiting = this.waiting.get(id);
    if (waiting && "question" in waiting) waiting.settle(answer);
  }

  answerRewind(id: string, choice: RewindChoice | undefined): void {
    const waiting = this.waiting.get(id);
    if (waiting && !("question" in waiting)) waiting.settle(choice);
  }

  review(id: string): void {
    const waiting = this.waiting.get(id);
    if (waiting && "question" in waiting && waiting.question.diff) this.hooks.showDiff(id, waiting.question.diff, true);
  }

  private async ask<Given>(
    make: (settle: (given: Given) => void) => Waiting,
    signal: AbortSignal,
  ): Promise<Given | undefined> {
    let id = "";
    const answered = new Promise<Given>((resolve) => {
      const waiting = make(resolve);
      this.waiting.set((id = waiting.view.id), waiting);
    });
    this.hooks.onChange();
    const given = await unlessAborted(answered, signal);
    this.waiting.delete(id);
    this.hooks.onChange();
    return given;
  }
}
