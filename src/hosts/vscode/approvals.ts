import type { Answer, Question } from "../../tools/approval/rules.ts";
import { reporting } from "./dialogs.ts";
import type { Documents } from "./editor/documents.ts";
import type { QuestionView } from "../../presenter/chat-protocol.ts";
import { questionView } from "../../presenter/question.ts";

interface Pending {
  question: Question;
  view: QuestionView;
  settle: (answer: Answer) => void;
}

/** Questions that wait for the user. They live in the host, so a reloaded view gets them back. */
export class Approvals {
  readonly pending = new Map<string, Pending>();

  constructor(
    private readonly documents: Documents,
    private readonly onChange: () => void,
  ) {}

  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const id = crypto.randomUUID();
    return new Promise((resolve) => {
      const refuse = (): void => {
        settle({ allowed: false });
      };
      const settle = (answer: Answer): void => {
        signal.removeEventListener("abort", refuse);
        this.pending.delete(id);
        this.onChange();
        void Promise.allSettled([shown]).then(() => reporting(() => this.documents.closeProposal(id)));
        resolve(answer);
      };
      this.pending.set(id, { question, view: questionView(id, question), settle });
      this.onChange();
      const shown = reporting(() => this.review(id));
      signal.addEventListener("abort", refuse);
      if (signal.aborted) refuse();
    });
  }

  answer(id: string, answer: Answer): void {
    this.pending.get(id)?.settle(answer);
  }

  async review(id: string): Promise<void> {
    const diff = this.pending.get(id)?.question.diff;
    if (diff) await this.documents.showProposal(id, diff);
  }
}
