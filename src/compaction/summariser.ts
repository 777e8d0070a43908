import type { Forecast } from "../cache/forecast.ts";
import type { Conversation } from "../log/conversation.ts";
import { messageOf } from "../util/errors.ts";
import type { Model } from "../providers/model.ts";
import type { Sender, SendOptions } from "../request/sender.ts";
import { SummaryChain, type ChainResult, type SummaryJob } from "./chain.ts";
import type { CompactionSettings } from "./settings.ts";

export interface CompactionContext {
  conversation: Conversation;
  sender: Sender;
  settings: () => CompactionSettings;
  /** A summary has started or ended. */
  onChange: () => void;
  onRetry: SendOptions["onRetry"];
}

/** Writes one summary at a time and logs it. Swapping it in is the controller's business. */
export class Summariser {
  private job: { abort: AbortController; done: Promise<ChainResult> } | undefined;

  constructor(private readonly context: CompactionContext) {}

  get running(): boolean {
    return this.job !== undefined;
  }

  summaryModel(forecast: Forecast): Model {
    const id = this.context.settings()["compaction.summaryModel"].trim();
    const { model } = forecast;
    return id && id !== model.id ? this.context.sender.models.describe({ provider: model.provider, model: id }) : model;
  }

  /** Rejects on a fault that is not the summary's, such as a network error. */
  start(forecast: Forecast, occasion: SummaryJob["occasion"], focus?: string): Promise<ChainResult> {
    const { conversation, sender, settings, onChange, onRetry } = this.context;
    const abort = new AbortController();
    const tailTokens = occasion === "full" ? 0 : settings()["compaction.tail"];
    const job = { forecast, summaryModel: this.summaryModel(forecast), tailTokens, occasion, focus };
    const done = new SummaryChain(sender, job, { signal: abort.signal, onRetry })
      .run()
      .then((result): ChainResult => {
        if (abort.signal.aborted) return { type: "cancelled" };
        if (result.type === "written") conversation.append(result.summary);
        if (result.type === "failed")
          conversation.append({ type: "summaryFailed", reason: result.reason, tokens: forecast.tokens });
        return result;
      })
      .finally(() => {
        this.job = undefined;
        onChange();
      });
    this.job = { abort, done };
    onChange();
    return done;
  }

  /** Nobody waits for it, so a fault is logged and not thrown. */
  startInBackground(forecast: Forecast, occasion: "idle" | "routine"): void {
    this.start(forecast, occasion).catch((error: unknown) => {
      this.context.conversation.tryToReport(
        "warning",
        `A background summary failed, and the history is intact. ${messageOf(error)}`,
      );
    });
  }

  /** Waits for the running summary, if any. The signal cancels it. */
  async finish(signal?: AbortSignal): Promise<void> {
    const { job } = this;
    if (!job) return;
    const cancel = (): void => {
      job.abort.abort();
    };
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    await Promise.allSettled([job.done]);
    signal?.removeEventListener("abort", cancel);
  }

  cancel(): Promise<void> {
    return this.finish(AbortSignal.abort());
  }
}
