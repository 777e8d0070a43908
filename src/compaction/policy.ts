// What to do before a step. Carrying history costs a little on every step; a summary costs once, with the rebuild that
// follows it. This weighs the two at the model's own prices, and prunes where that is nearly free.
import { cachedOf, type Forecast } from "../cache/forecast.ts";
import { hasExpired } from "../cache/lifetime.ts";
import { dollars, NOMINAL_RATES, uncachedRate } from "../cache/prices.ts";
import type { StillAway } from "../cache/return-odds.ts";
import type { Model } from "../providers/model.ts";
import { formatTokens, formatUsd } from "../util/format.ts";
import { checkGate } from "./gate.ts";
import { decidePrune, pruneToImageLimit, type PruneDecision, type PruneSituation } from "./pruning.ts";
import { hardLimit } from "./settings.ts";
import {
  carryRateOf,
  ceilingOf,
  compactionUsd,
  paceOf,
  tokensAfterSummary,
  workingSize,
  type Pace,
} from "./working-size.ts";

/** A step that adds this many times the usual is worth waiting out. */
const UNUSUAL_GROWTH = 1.5;

export type CompactorState =
  | "idle"
  | "summarising"
  /** A summary waits for the next step. */
  | "ready"
  /** A summary waits for the user to return to a cold cache. */
  | "held"
  /** The last summary failed, and the conversation has grown little since. */
  | "backingOff"
  /** The user undid the last compaction. */
  | "undone";

export interface Situation extends PruneSituation {
  summaryModel: Model;
  state: CompactorState;
  /** The user chose the full context for this message. */
  keepsFullContext: boolean;
  /** What a forked subagent has from its parent. It is soon done, so only its own growth calls for a summary. */
  inheritedTokens: number;
  stillAway: StillAway;
}

export type Decision =
  | PruneDecision
  | { move: "carryOn" | "swap" | "summarise" | "makeRoom"; reason: string; numbers: Record<string, number> };

/** Undefined where no summary is in prospect. */
export function tokensUntilSummary({ forecast, settings, state, inheritedTokens }: Situation): number | undefined {
  const size = workingSize(paceOf(forecast), settings);
  if (size === undefined || state === "backingOff" || state === "undone") return undefined;
  return size + inheritedTokens - forecast.tokens;
}

/** What this step adds comes after the fork, and is written again after the summary. One step on, it is summarised. */
function isBadMoment(forecast: Forecast, { growth }: Pace, carryUsd: number): boolean {
  const { tokens, tier, rates = NOMINAL_RATES } = forecast;
  const fresh = tokens - (cachedOf(forecast, false)?.tokens ?? 0);
  return fresh > growth * UNUSUAL_GROWTH && dollars(fresh, uncachedRate(rates, tier)) > carryUsd;
}

function decideSummary(situation: Situation): Decision | undefined {
  const { forecast, settings, summaryModel } = situation;
  const { tokens, tier, model } = forecast;
  if ((tokensUntilSummary(situation) ?? Infinity) > 0) return undefined;
  const gate = checkGate(forecast, summaryModel);
  // The coming request writes the cache anyway, so a fork is one step away.
  if (tier && summaryModel.id === model.id && (gate.failed === "warm" || gate.failed === "sameRequest"))
    return undefined;
  const size = formatTokens(tokens);
  if (settings["compaction.trigger"] === "size")
    return { move: "summarise", reason: `${size} tokens is past the size that you set.`, numbers: { tokens } };
  if (tokens >= ceilingOf(model)) {
    const near = (model.step?.above ?? Infinity) < hardLimit(model.window) ? "a price step" : "the window's limit";
    return { move: "summarise", reason: `${size} tokens is close to ${near}.`, numbers: { tokens } };
  }
  const pace = paceOf(forecast);
  const carryUsd = dollars(tokens - tokensAfterSummary(pace, settings), carryRateOf(pace));
  if (!gate.failed && isBadMoment(forecast, pace, carryUsd)) return undefined;
  const compactUsd = compactionUsd(pace, settings);
  const reason = forecast.rates
    ? `Carrying ${size} tokens costs ${formatUsd(carryUsd)} more at every step; compacting, about ${formatUsd(compactUsd)} once.`
    : `Carrying ${size} tokens costs more than compacting.`;
  return { move: "summarise", reason, numbers: { tokens, carryUsd, compactUsd } };
}

export function decide(situation: Situation): Decision {
  const { forecast, state, settings } = situation;
  const { tokens, model, warmth } = forecast;
  const limit = hardLimit(model.window);
  const say = (move: "carryOn" | "swap" | "makeRoom", reason: string): Decision => ({
    move,
    reason,
    numbers: { tokens, limit },
  });
  if (state === "ready") return say("swap", "A summary is ready.");
  const forced = pruneToImageLimit(situation);
  if (forced) return forced;
  if (tokens >= limit && settings["compaction.trigger"] !== "off") {
    return say("makeRoom", `${formatTokens(tokens)} tokens is past the limit of ${formatTokens(limit)}.`);
  }
  if (situation.keepsFullContext || state === "undone") return say("carryOn", "You chose to keep the full context.");
  if (state === "held" && hasExpired(warmth)) return say("swap", "The cache expired while a summary was held.");
  if (state === "summarising") return say("carryOn", "A summary is being written.");
  const summary = decideSummary(situation);
  if (state === "held" && summary) return say("swap", "A summary is due, and one was held.");
  return summary ?? decidePrune(situation) ?? say("carryOn", "Carrying on is cheapest.");
}
