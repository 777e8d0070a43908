// Carries out the policy's decisions. Everything here takes effect between steps, and nothing here starts a turn.
import type { Forecast } from "../cache/forecast.ts";
import { headBytes } from "../cache/size.ts";
import { formatTokens } from "../util/format.ts";
import type { ChainResult, SummaryJob } from "./chain.ts";
import { checkpointFor } from "./checkpoint.ts";
import { hardLimit } from "./settings.ts";
import { decide, type Decision } from "./policy.ts";
import { planPrune, prunableTokens } from "./pruning.ts";
import type { CompactionContext, Summariser } from "./summariser.ts";

/** If this many steps in a row each need room made, compacting is not helping. */
const MAX_FORCED_STEPS = 3;

export class Compactor {
  private forcedSteps = 0;

  constructor(
    private readonly context: CompactionContext,
    private readonly summariser: Summariser,
  ) {}

  /** Readies the prompt for the next request. It waits for a summary only at the hard limit. */
  async beforeStep(signal: AbortSignal, keepsFullContext: boolean): Promise<Forecast> {
    const { conversation, sender } = this.context;
    for (;;) {
      const forecast = sender.forecast();
      const decision = this.decide(forecast, keepsFullContext);
      const { move, reason, numbers } = decision;
      if (move !== "carryOn") conversation.append({ type: "decision", move, reason, numbers });
      switch (decision.move) {
        case "swap":
          this.swap();
          continue;
        case "makeRoom":
          await this.makeRoom(forecast.model.window, signal);
          return sender.forecast();
        case "prune":
          conversation.append(decision.plan);
          break;
        case "summarise":
          this.summariser.startInBackground(forecast, "routine");
          break;
        case "carryOn":
      }
      this.forcedSteps = 0;
      return move === "prune" ? sender.forecast() : forecast;
    }
  }

  /** The provider has refused the prompt, so the window is at most that large, whatever the catalogue says. */
  async recoverFromOverflow(signal: AbortSignal): Promise<void> {
    const { model, tokens } = this.context.sender.forecast();
    if (this.context.settings()["compaction.trigger"] === "off") {
      throw new Error("The conversation is too long for this model, and automatic compaction is off. Run /compact.");
    }
    await this.makeRoom(Math.min(model.window, tokens), signal, true);
  }

  /** By hand. A summary that is already there serves, unless the user gave a focus. */
  async compactNow(focus: string | undefined, signal: AbortSignal): Promise<ChainResult["type"]> {
    await (focus ? this.summariser.cancel() : this.summariser.finish(signal));
    if (signal.aborted) return "cancelled";
    if (!focus && this.swap()) return "written";
    const forecast = this.context.sender.forecast();
    return this.summarise(
      forecast,
      forecast.tokens >= hardLimit(forecast.model.window) ? "full" : "routine",
      signal,
      focus,
    );
  }

  private decide(forecast: Forecast, keepsFullContext: boolean): Decision {
    const { facts } = this.context.conversation.state;
    const pending = facts.pendingSummary && (facts.pendingSummary.held ? "held" : "ready");
    return decide({
      forecast,
      summaryModel: this.summariser.summaryModel(forecast),
      settings: this.context.settings(),
      summary: pending ?? (this.summariser.running ? "running" : "none"),
      keepsFullContext: keepsFullContext || facts.compactionUndone,
      summaryFailedAtTokens: facts.summaryFailedAtTokens,
      pinned: facts.pinned,
    });
  }

  private swap(): boolean {
    const { conversation, sender } = this.context;
    const { facts } = conversation.state;
    if (!facts.pendingSummary) return false;
    conversation.append(checkpointFor(facts, facts.pendingSummary, sender.forecast()));
    return true;
  }

  private async summarise(
    forecast: Forecast,
    occasion: SummaryJob["occasion"],
    signal: AbortSignal,
    focus?: string,
  ): Promise<ChainResult["type"]> {
    const [{ type }] = await Promise.all([
      this.summariser.start(forecast, occasion, focus),
      this.summariser.finish(signal),
    ]);
    if (type === "written") this.swap();
    return type;
  }

  private async makeRoom(window: number, signal: AbortSignal, isGuess = false): Promise<void> {
    const { conversation, sender } = this.context;
    const look = (): Forecast => {
      const forecast = sender.forecast();
      return { ...forecast, model: { ...forecast.model, window } };
    };
    const excess = (): number => (signal.aborted ? -1 : look().tokens - hardLimit(window));
    if (++this.forcedSteps > MAX_FORCED_STEPS)
      this.giveUp(look(), `${MAX_FORCED_STEPS} compactions in a row have not helped`);
    await this.summariser.finish(signal);
    if (!signal.aborted) this.swap();
    if (excess() >= 0) await this.summarise(look(), "full", signal);
    if (excess() >= 0) {
      // The last step's own results overfill the window. Their stubs say how to read them in pages.
      const targets = { toolOutputTokens: prunableTokens(look()) - excess() - 1, images: Infinity, unseenToo: true };
      const plan = planPrune(look(), targets, conversation.state.facts.pinned);
      if (plan) conversation.append(plan);
    }
    // Between the limit and the window, a request still has a chance.
    if (!isGuess && !signal.aborted && look().tokens >= window) this.giveUp(look(), "nothing more can be removed");
  }

  private giveUp({ prompt, density, tokens, model }: Forecast, why: string): never {
    this.forcedSteps = 0;
    const fixed = formatTokens(headBytes(prompt.head) * density);
    throw new Error(
      `The conversation does not fit: ${why}. It takes ${formatTokens(tokens)} of ${formatTokens(model.window)} tokens, ` +
        `${fixed} of them for the system prompt, AGENTS.md and tools. Use a model with a larger window, or shorten those.`,
    );
  }
}
