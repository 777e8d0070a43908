// What to do while the user is away and the cache is about to expire: renew it, fork a summary to hold, or nothing.
// Each must be expected to pay, counting the users who never come back.
import { reusableOf, type Forecast } from "../cache/forecast.ts";
import { IDLE_WORK_AT, keepAlivesWorthSending, returnOdds } from "../cache/idle-odds.ts";
import { dollars, uncachedRate } from "../cache/prices.ts";
import type { RequestKind } from "../log/billing.ts";
import type { Model } from "../providers/model.ts";
import { formatUsd } from "../util/format.ts";
import { checkGate, expectedSummaryUsd } from "./gate.ts";
import { tokensAfterSummary, type CompactorState } from "./policy.ts";
import type { CompactionSettings } from "./settings.ts";

/** A timer may fire a little early, or late because the machine slept. */
const DUE = { from: IDLE_WORK_AT - 0.05, until: 0.9 };

export interface IdleSituation {
  forecast: Forecast;
  summaryModel: Model;
  settings: CompactionSettings;
  /** Since the last main-loop request. */
  awayMs: number;
  requestsSince: readonly RequestKind[];
  state: CompactorState;
}

export interface IdleDecision {
  move: "keepAlive" | "holdSummary";
  reason: string;
  numbers: Record<string, number>;
}

function decideKeepAlive({ forecast, requestsSince }: IdleSituation, lifetimeMs: number): IdleDecision | undefined {
  const { prompt, model, rates } = forecast;
  // A request without output is rejected beside a thinking budget.
  const possible = model.takesKeepAlives && !prompt.head.thinking.budgetTokens;
  const cached = reusableOf(forecast, false).tokens;
  if (!possible || !rates || cached === 0 || prompt.head.retention !== "short") return undefined;
  if (requestsSince.filter((kind) => kind === "keepAlive").length >= keepAlivesWorthSending(rates, lifetimeMs))
    return undefined;
  const [costUsd, atStakeUsd] = [dollars(cached, rates.read), dollars(cached, rates.write)];
  const reason = `Renewing the cache costs ${formatUsd(costUsd)}; writing it again, ${formatUsd(atStakeUsd)}.`;
  return { move: "keepAlive", reason, numbers: { costUsd, atStakeUsd } };
}

function decideHeldSummary(situation: IdleSituation, lifetimeMs: number): IdleDecision | undefined {
  const { forecast, settings } = situation;
  const { tokens, rates, tier } = forecast;
  if (!rates || situation.state !== "idle" || settings["compaction.trigger"] !== "auto") return undefined;
  const gate = checkGate(forecast, situation.summaryModel);
  if (tokens < settings["compaction.coldWorkingSize"] || gate.failed) return undefined;
  const { soon, later } = returnOdds(situation.awayMs, lifetimeMs);
  const writeRate = uncachedRate(rates, tier);
  const gainUsd =
    soon * dollars(tokens, writeRate - rates.read) +
    later * dollars(tokens - tokensAfterSummary(forecast, settings), writeRate);
  const costUsd = expectedSummaryUsd(gate, forecast);
  if (gainUsd <= costUsd) return undefined;
  const reason = `The cache is about to expire. A summary costs about ${formatUsd(costUsd)} now and is expected to save ${formatUsd(gainUsd)}.`;
  return { move: "holdSummary", reason, numbers: { tokens, costUsd, gainUsd, soon, later } };
}

export function decideIdle(situation: IdleSituation): IdleDecision | undefined {
  const { warmth, change } = situation.forecast;
  if (!situation.settings["compaction.whenIdle"] || change || !warmth?.lifetime.ms || warmth.lifetime.assumed)
    return undefined;
  if (warmth.spent < DUE.from || warmth.spent >= DUE.until) return undefined;
  // A summary ends the idle spell's work, whatever came of it.
  if (situation.requestsSince.some((kind) => kind !== "keepAlive")) return undefined;
  return decideKeepAlive(situation, warmth.lifetime.ms) ?? decideHeldSummary(situation, warmth.lifetime.ms);
}
