// Which lifetime to write at. Anthropic's hour is the default. OpenAI's 12 hours cost double, so they are bought
// only for a user whose recent rhythm says that each token would otherwise be written again more than once.
import type { Tier } from "../conversation/billing.ts";
import type { Answered, CacheTrail } from "../conversation/cache-trail.ts";
import type { Setup } from "../conversation/setup.ts";
import type { Model } from "../providers/model.ts";
import { ratesFor } from "./prices.ts";

/** About the number of steps that a token lives before a compaction takes it. */
const RECENT_REQUESTS = 30;

function twelveHoursPay(model: Model, chats: readonly Answered[]): boolean {
  const rates = ratesFor(model, 0);
  if (!rates || !model.ttlSeconds || !model.longTtlSeconds) return false;
  const [shortMs, longMs] = [model.ttlSeconds * 1000, model.longTtlSeconds * 1000];
  const pauses = chats.slice(-RECENT_REQUESTS).map(({ request }) => request.idleMs ?? 0);
  // The average token meets half of the pauses in its span.
  const expiriesAvoided = pauses.filter((ms) => ms > shortMs && ms < longMs).length / 2;
  return expiriesAvoided * (rates.write - rates.read) > rates.longWrite - rates.write;
}

/** Undefined: caching is off. `rebuilds`: the whole prompt is about to be written anyway. */
export function tierFor(setup: Setup, model: Model, trail: CacheTrail, rebuilds: boolean): Tier | undefined {
  if (setup.retention === "off") return undefined;
  const hasLongTier = model.longTtlSeconds !== undefined && !trail.droppedFields(setup.provider).includes("ttl");
  if (setup.retention === "short" || !hasLongTier) return "short";
  if (model.caching !== "breakpoints") return "long";
  // A 12-hour write bills what is cached for 30 minutes all over again, so a warm cache keeps its tier.
  if (!rebuilds) return trail.parent?.request.cache?.tier ?? "short";
  return twelveHoursPay(model, trail.chats) ? "long" : "short";
}
