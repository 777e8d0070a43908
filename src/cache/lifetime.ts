import type { Lifetime, Tier } from "../log/billing.ts";
import type { Answered, CacheTrail } from "../log/cache-trail.ts";
import type { PromptHead } from "../log/prompt-head.ts";
import type { Model } from "../providers/model.ts";
import { ratesFor } from "./prices.ts";

/** The shortest lifetime that any vendor documents. */
const ASSUMED_TTL_MS = 5 * 60_000;

export interface Warmth {
  /** Since the start of the last request that touched the cache: generation time uses the lifetime up too. */
  idleMs: number;
  lifetime: Lifetime;
  /** The share of the lifetime that has passed. From 1 on, the cache is cold. */
  spent: number;
}

export function lifetimeOf(model: Model, tier: Tier): Lifetime {
  if (model.local) return { ms: null, assumed: false };
  const seconds = (tier === "long" ? model.longTtlSeconds : undefined) ?? model.ttlSeconds;
  return seconds ? { ms: seconds * 1000, assumed: false } : { ms: ASSUMED_TTL_MS, assumed: true };
}

/** Undefined where nothing has been cached. */
export function warmthOf({ parent, touchedAt }: CacheTrail, now: number): Warmth | undefined {
  const lifetime = parent?.request.cache?.lifetime;
  if (!lifetime) return undefined;
  const idleMs = Math.max(0, now - touchedAt);
  return { idleMs, lifetime, spent: lifetime.ms === null ? 0 : idleMs / lifetime.ms };
}

/** Sure enough to give up the prefix: a lifetime that was only assumed may well still run. */
export const hasExpired = (warmth: Warmth | undefined): boolean =>
  warmth !== undefined && warmth.spent >= 1 && !warmth.lifetime.assumed;

// Which lifetime to write at. Anthropic's hour is the default. OpenAI's 12 hours cost double, so they are bought
// only for a user whose recent rhythm says that each token would otherwise be written again more than once.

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
export function tierFor(head: PromptHead, model: Model, trail: CacheTrail, rebuilds: boolean): Tier | undefined {
  if (head.retention === "off") return undefined;
  const hasLongTier = model.longTtlSeconds !== undefined && !trail.droppedFields(head.provider).includes("ttl");
  if (head.retention === "short" || !hasLongTier) return "short";
  if (model.caching !== "breakpoints") return "long";
  // A 12-hour write bills what is cached for 30 minutes all over again, so a warm cache keeps its tier.
  if (!rebuilds) return trail.parent?.request.cache?.tier ?? "short";
  return twelveHoursPay(model, trail.chats) ? "long" : "short";
}
