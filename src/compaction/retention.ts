// How long the provider is asked to keep what a step writes. A longer life costs more at once, and saves in pauses.
import { cachedOf } from "../cache/forecast.ts";
import { lifetimeOf } from "../cache/lifetime.ts";
import { NOMINAL_RATES, ratesFor, uncachedRate } from "../cache/prices.ts";
import type { Tier } from "../log/billing.ts";
import type { Retention } from "../log/prompt-head.ts";
import type { Model } from "../providers/model.ts";
import { holdingRate, type Holding } from "./economics.ts";
import { tokensUntilSummary, type Situation } from "./policy.ts";
import { hardLimit, type CompactionSettings } from "./settings.ts";
import { paceOf } from "./working-size.ts";

/** A summary is imminent when it is this many steps away, and within this share of the prompt. */
const IMMINENT = { steps: 10, share: 0.33 };
/** About what a cold return keeps of a prompt that is large enough to be pruned. */
const COLD_SHARE = 0.5;

/** Anthropic's hour is what `long` promises. OpenAI's 12 hours cost double, and must always pay. */
export const isPromisedLong = (retention: Retention, model: Model): boolean =>
  retention === "long" && model.caching === "markers";

export const isImminent = (tokensLeft: number, tokens: number, growth: number): boolean =>
  tokensLeft <= Math.min(IMMINENT.steps * growth, IMMINENT.share * tokens);

/** Few who have been away for most of the long tier's lifetime come back within the next. */
export const takesKeepAlives = (model: Model, tier: Tier, settings: CompactionSettings): boolean =>
  model.takesKeepAlives && tier === "short" && settings["compaction.whenIdle"];

export function cheaperTier(model: Model, settings: CompactionSettings, holding: Holding): Tier {
  const rates = ratesFor(model, 0) ?? NOMINAL_RATES;
  const rateAt = (tier: Tier): number =>
    holdingRate(
      {
        lifetimeMs: lifetimeOf(model, tier).ms ?? Infinity,
        writeRate: uncachedRate(rates, tier),
        takesKeepAlives: takesKeepAlives(model, tier, settings),
      },
      holding,
      rates,
    );
  return rateAt("long") < rateAt("short") ? "long" : "short";
}

/** The share of a prompt that a cold return is expected to write again, once it has grown halfway to a summary. */
export const coldShareOf = (tokens: number, settings: CompactionSettings): number =>
  settings["pruning.toolOutput"] && tokens >= settings["compaction.coldWorkingSize"] ? COLD_SHARE : 1;

/** Undefined: caching is off. */
export function chooseTier(situation: Situation): Tier | undefined {
  const { forecast, settings, state, stillAway } = situation;
  const { tiers, model, tokens, prompt } = forecast;
  if (tiers.length < 2) return tiers[0];
  const cached = cachedOf({ ...forecast, tier: "short" }, false);
  const warmTier = cached?.request === undefined ? undefined : cached.tier;
  // OpenAI bills a change of tier as a rebuild, and Anthropic a change from short to long.
  if (warmTier && model.caching === "breakpoints") return warmTier;
  const { growth } = paceOf(forecast);
  const tokensLeft = state === "summarising" ? 0 : (tokensUntilSummary(situation) ?? hardLimit(model.window) - tokens);
  if (isPromisedLong(prompt.head.retention, model)) {
    // What a summary is about to discard needs no hour. Twice the margin keeps the tier from going back and forth.
    const isDoomed = isImminent(warmTier === "short" ? tokensLeft / 2 : tokensLeft, tokens, growth);
    return isDoomed && warmTier ? "short" : "long";
  }
  if (warmTier === "short") return "short";
  const steps = Math.max(0, tokensLeft) / growth;
  const laterTokens = tokens + (growth * Math.min(steps, 1 / stillAway(Infinity))) / 2;
  return cheaperTier(model, settings, { stillAway, steps, coldShare: coldShareOf(laterTokens, settings) });
}
