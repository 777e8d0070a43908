import type { Lifetime, Tier } from "../conversation/billing.ts";
import type { CacheTrail } from "../conversation/cache-trail.ts";
import type { Model } from "../providers/model.ts";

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
