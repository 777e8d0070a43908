import { IDLE_WORK_AT } from "../cache/idle-odds.ts";
import { warmthOf } from "../cache/lifetime.ts";
import { messageOf } from "../util/errors.ts";
import type { Compactor, CompactorContext } from "./compactor.ts";
import { decideIdle } from "./idle-policy.ts";

/** Wakes shortly before the cache expires, and does what the idle policy says. */
export class IdleTimer {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private abort: AbortController | undefined;
  private work: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: CompactorContext,
    private readonly compactor: Compactor,
    private readonly maySpend: () => boolean,
  ) {}

  /** Call when no main-loop request is under way: an approval or a slow command lets the cache age too. */
  watch(): void {
    this.abort ??= new AbortController();
    this.schedule();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.abort?.abort();
    this.abort = undefined;
  }

  /** Call when something else has renewed the cache. */
  schedule(): void {
    clearTimeout(this.timer);
    const warmth = warmthOf(this.context.conversation.state.trail, Date.now());
    const signal = this.abort?.signal;
    if (!signal || !warmth?.lifetime.ms || warmth.spent >= IDLE_WORK_AT) return;
    const wake = (): void => {
      this.work = this.act(signal).catch((error: unknown) => {
        this.context.conversation.tryToReport("warning", `The cache could not be renewed. ${messageOf(error)}`);
      });
    };
    this.timer = setTimeout(wake, warmth.lifetime.ms * IDLE_WORK_AT - warmth.idleMs);
    this.timer.unref();
  }

  /** Resolves once no keep-alive is under way. */
  settled(): Promise<void> {
    return this.work;
  }

  private async act(signal: AbortSignal): Promise<void> {
    const { compactor } = this;
    const { conversation, sender, settings } = this.context;
    if (!conversation.writable || compactor.summarising || !this.maySpend()) return;
    const { trail } = conversation.state;
    const forecast = sender.forecast();
    const decision = decideIdle({
      forecast,
      summaryModel: compactor.summaryModel(forecast),
      settings: settings(),
      awayMs: Date.now() - (trail.parent?.request.at ?? 0),
      requestsSince: trail.sinceChat.map(({ kind }) => kind),
      state: compactor.stateAt(forecast.tokens),
    });
    if (!decision) return;
    conversation.append({ type: "decision", ...decision });
    if (decision.move === "holdSummary") {
      compactor.summariseInBackground(forecast, "idle");
      return;
    }
    await sender.send({ kind: "keepAlive", forecast }, { signal, once: true });
    this.schedule();
  }
}
