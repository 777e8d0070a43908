// What the provider's cache holds of a prompt: its head, and the prompts of earlier requests that it still begins with.
import { promptTokens, type Tier } from "../log/billing.ts";
import { headKey, type Answered, type CacheTrail, type Touch } from "../log/cache-trail.ts";
import type { Message, Prompt } from "../log/message.ts";
import type { Model } from "../providers/model.ts";
import { hashesOf } from "./fingerprint.ts";
import { warmthOf, type Warmth } from "./lifetime.ts";
import { headBytes } from "./size.ts";

export interface Prefix {
  /** The request whose prompt it is. Undefined: the system prompt and tools alone. */
  request: number | undefined;
  messages: number;
  tokens: number;
  tier: Tier;
  warmth: Warmth;
}

interface Prompted {
  prompt: Prompt;
  model: Model;
}

/** How many of a prefix's tokens this model's cache gives back. */
export const readableTokens = (tokens: number, { minimumTokens, granularityTokens }: Model): number =>
  tokens < minimumTokens ? 0 : Math.floor(tokens / granularityTokens) * granularityTokens;

function headTouch({ prompt: { head }, model }: Prompted, trail: CacheTrail): Touch | undefined {
  const hashes = hashesOf(head);
  const touch = trail.headTouches.get(headKey(head.provider, head.model, hashes));
  // Unasked, OpenAI keeps only whole prompts.
  if (model.caching === "breakpoints" && !touch?.isAsked) return undefined;
  // Anthropic alone keeps the head when the thinking settings change.
  return model.caching === "markers" || touch?.settings === hashes.settings ? touch : undefined;
}

/** `intact` are the earlier requests whose whole prompt this one begins with. */
export function livePrefixes(
  prompted: Prompted & { density: number },
  intact: readonly Answered[],
  trail: CacheTrail,
  now: number,
): Prefix[] {
  const { prompt, model, density } = prompted;
  const live = (touch: Touch | undefined, request: number | undefined, messages: number, size: number): Prefix[] => {
    if (touch?.isAsked !== (prompt.head.retention !== "off")) return [];
    const [warmth, tokens] = [warmthOf(touch, model, now), readableTokens(size, model)];
    return warmth.spent < 1 && tokens > 0 ? [{ request, messages, tokens, tier: touch.tier, warmth }] : [];
  };
  return [
    ...live(headTouch(prompted, trail), undefined, 0, Math.round(headBytes(prompt.head) * density)),
    ...intact.flatMap(({ request: { id, fingerprint }, usage }) =>
      live(trail.touches.get(id), id, fingerprint.messages.size, promptTokens(usage)),
    ),
  ];
}

/** The last messages that are kept at the long tier. What was written short after them expires first. */
export const anchorIn = (prefixes: readonly Prefix[]): Prefix | undefined =>
  prefixes.findLast(({ messages, tier }) => messages > 0 && tier === "long");

const thinks = (message: Message): boolean =>
  "blocks" in message && message.blocks.some(({ type }) => type === "reasoning");

/** A model that strips earlier thinking parts from what it was sent at that turn's first thought. */
export function sharedMessages({ prompt, model }: Prompted, sentCount: number, addsUserMessage: boolean): number {
  if (!model.stripsThinking || !addsUserMessage) return sentCount;
  const sent = prompt.messages.slice(0, sentCount);
  const turnStart = sent.findLastIndex(({ role }) => role === "user");
  const found = sent.findIndex((message, index) => index > turnStart && thinks(message));
  return found < 0 ? sentCount : found;
}
