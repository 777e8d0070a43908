// Where to mark a prompt. The system prompt's end lets tools and system hit after a rewrite. The parent's end is
// found however many blocks a step adds. The request's own end is what the next one reads.
import type { RequestKind, Tier } from "../conversation/billing.ts";
import type { Model } from "../providers/model.ts";
import type { Marks } from "../providers/wire.ts";

interface Placement {
  kind: RequestKind;
  model: Model;
  tier: Tier | undefined;
  messageCount: number;
  /** How many leading messages the cache already holds. */
  cachedCount: number;
}

export function placeMarks({ kind, model, tier, messageCount, cachedCount }: Placement): Marks {
  const messages = new Map<number, Tier>();
  const takesMarks = model.caching === "markers" || model.caching === "breakpoints";
  if (!tier || !takesMarks) return { system: undefined, messages };
  if (cachedCount > 0) messages.set(cachedCount - 1, tier);
  if (kind === "chat") messages.set(messageCount - 1, tier);
  // Only a retry can read what a fork adds, so it is never worth the long tier.
  if (kind === "fork" && model.caching === "markers") messages.set(messageCount - 1, "short");
  return { system: tier, messages };
}
