import type { ChainResult } from "../compaction/chain.ts";
import type { UserInput } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { messageOf } from "../util/errors.ts";
import { Engine } from "./engine.ts";
import type { Host } from "./host.ts";
import { parseSlashCommand, skillAttachments, toInput, type Submission } from "./input.ts";
import type { TurnEnd } from "./loop.ts";
import type { Choice } from "./prompt-head.ts";

export type Activity = "turn" | "compaction" | "change";

const END_NOTICES: Partial<Record<TurnEnd, string>> = {
  length: "The reply reached the output limit and was cut off.",
  refusal: "The model declined to answer.",
};

/** What a user can do with a conversation. One activity runs at a time, and messages queue behind it. */
export class Agent {
  readonly engine: Engine;
  private running: { activity: Activity; abort: AbortController; done: Promise<unknown> } | undefined;

  constructor(
    readonly conversation: Conversation,
    readonly host: Host,
  ) {
    this.engine = new Engine(conversation, host);
    if (!conversation.writable) return;
    this.engine.recover();
    this.engine.idle?.watch();
  }

  get activity(): Activity | undefined {
    return this.running?.activity;
  }

  /** Saves a message, to be sent at the next step. If this throws, nothing was saved. */
  async submit(submission: Submission): Promise<void> {
    const { conversation, engine, host } = this;
    if (parseSlashCommand(submission.text)) await engine.briefing.refresh(true);
    const attachments = [
      ...(submission.attachments ?? []),
      ...skillAttachments(submission.text, engine.briefing.skills),
    ];
    const { window } = host.models.describe(engine.heads.choice);
    conversation.append({ type: "queued", input: toInput({ ...submission, attachments }, window, conversation.blobs) });
  }

  /** Gives a queued message back, unless it has been sent meanwhile. */
  withdraw(queued: number): UserInput | undefined {
    const record = this.conversation.queue.get(queued);
    if (record) this.conversation.append({ type: "withdrawn", queued });
    return record?.input;
  }

  /** Works until the queue is empty and the model is done. It also picks up a turn that was stopped or failed. */
  async run(keepsFullContext = false): Promise<TurnEnd> {
    const { conversation } = this;
    // What is running takes up the queue itself, or was stopped, which the waiting messages obey too.
    while (this.running) {
      const { done, abort } = this.running;
      const waiting = [...conversation.queue.keys()];
      const stoppedBefore = abort.signal.aborted;
      await Promise.allSettled([done]);
      if (abort.signal.aborted && !stoppedBefore) return "cancelled";
      if (!waiting.some((id) => conversation.queue.has(id))) return "end";
    }
    if (conversation.queue.size === 0 && !conversation.state.facts.turnOpen) return "end";
    return this.exclusively("turn", async (signal) => {
      const end = await this.engine.turn(signal, keepsFullContext);
      const text = END_NOTICES[end];
      if (text) conversation.append({ type: "notice", level: "warning", text });
      return end;
    });
  }

  /** Ends whatever runs, background commands included. */
  async stop(): Promise<void> {
    const { running, engine } = this;
    running?.abort.abort();
    await Promise.allSettled([running?.done, engine.summariser.cancel(), engine.jobs.stopAll()]);
  }

  /** Waits for a running turn to end first. */
  async compact(focus?: string, cancel: AbortSignal = new AbortController().signal): Promise<ChainResult["type"]> {
    while (this.running) await Promise.allSettled([this.running.done]);
    if (cancel.aborted) return "cancelled";
    if (!this.conversation.state.facts.head) return "nothing";
    return this.exclusively("compaction", async (signal) => {
      await this.host.models.learn(this.engine.heads.choice);
      return this.engine.compactor.compactNow(focus, AbortSignal.any([signal, cancel]));
    });
  }

  /** Also brings in new tools and settings. The caller has shown the price. */
  choose(choice: Choice): Promise<void> {
    return this.change(() => this.engine.heads.adopt(choice));
  }

  /** Brings back the history that the last compaction replaced. */
  undoCompaction(): Promise<void> {
    return this.change(() => {
      const checkpoint = this.conversation.state.facts.checkpoints.at(-1);
      if (!checkpoint) throw new Error("There is no compaction to undo.");
      this.conversation.append({ type: "undo", checkpoint: checkpoint.id });
    });
  }

  /** Takes back a user message and all after it, and returns the message. */
  rewind(to: number): Promise<UserInput> {
    return this.change(() => {
      const message = this.conversation.state.facts.userMessages.find(({ id }) => id === to);
      if (!message) throw new Error("That message is no longer part of the conversation.");
      this.conversation.append({ type: "rewind", to });
      return message.input;
    });
  }

  async close(): Promise<void> {
    await this.stop();
    await this.engine.dispose();
    await this.conversation.close();
  }

  /** A rewrite makes a running summary useless, and must not fall inside a step. */
  private async change<Result>(make: () => Promise<Result> | Result): Promise<Result> {
    if (this.running) throw new Error("Simmer is working. Stop it first, or wait until it is done.");
    return this.exclusively("change", async () => {
      await this.engine.summariser.cancel();
      return make();
    });
  }

  private exclusively<Result>(activity: Activity, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const abort = new AbortController();
    const done = work(abort.signal)
      .catch((error: unknown) => {
        if (activity !== "change") this.conversation.tryToReport("error", messageOf(error));
        throw error;
      })
      .finally(() => {
        this.running = undefined;
        this.host.emit({ type: "status" });
      });
    this.running = { activity, abort, done };
    this.host.emit({ type: "status" });
    return done;
  }
}
