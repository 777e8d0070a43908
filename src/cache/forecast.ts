import { promptTokens, type Rates, type Rewrite, type Tier } from "../log/billing.ts";
import type { Answered, CacheTrail } from "../log/cache-trail.ts";
import type { Prompt } from "../log/message.ts";
import type { Model } from "../providers/model.ts";
import { extendsTest, firstChange } from "./fingerprint.ts";
import { tiersOf, warmthOf, type Warmth } from "./lifetime.ts";
import { anchorIn, livePrefixes, readableTokens, sharedMessages, type Prefix } from "./prefixes.ts";
import { costOf, dollars, ratesFor, uncachedRate } from "./prices.ts";
import { densityOf, promptBytes } from "./size.ts";

/** The next request's prospects at one moment. Policies and the request builder read this and never the log. */
export interface Forecast {
  prompt: Prompt;
  model: Model;
  /** Tokens per byte. */
  density: number;
  tokens: number;
  rates: Rates | undefined;
  tiers: readonly Tier[];
  /** That of the last request, until the policy has chosen one for this. Undefined: caching is off. */
  tier: Tier | undefined;
  /** Of the conversation's cache. Where its newest part is kept for less long than the rest, of the rest. */
  warmth: Warmth | undefined;
  /** The beginnings of this prompt that the provider still holds, the shortest first. */
  prefixes: readonly Prefix[];
  /** The main-loop requests so far. The last of them is the parent. */
  chats: readonly Answered[];
  parent: Answered | undefined;
  rewrite: Rewrite | undefined;
  /** Where the prompt parts from its parent's, if it does. */
  change: string | undefined;
}

export function forecastOf(prompt: Prompt, trail: CacheTrail, model: Model, now: number): Forecast {
  const { chats, parent, rewrite } = trail;
  const density = densityOf(chats, prompt.head);
  const isExtended = extendsTest(prompt);
  const intact = chats.filter(({ request }) => isExtended(request.fingerprint));
  // Only what no provider has counted yet is estimated.
  const counted = intact.findLast(({ usage }) => usage.detail !== "estimate");
  const tokens = Math.round(
    (counted ? promptTokens(counted.usage) : 0) + (promptBytes(prompt) - (counted?.request.bytes ?? 0)) * density,
  );
  const extendsParent = intact.at(-1) === parent;
  const change = extendsParent
    ? undefined
    : firstChange(
        prompt,
        chats.map(({ request }) => request.fingerprint),
      );
  const prefixes = livePrefixes({ prompt, model, density }, intact, trail, now);
  const touch = parent?.request.cache && trail.touches.get(parent.request.id);
  const warmth = anchorIn(prefixes)?.warmth ?? (touch && warmthOf(touch, model, now));
  const tiers = tiersOf(prompt.head, model, trail.droppedFields(model.provider));
  const tier = tiers.find((one) => one === touch?.tier) ?? tiers[0];
  const rates = ratesFor(model, tokens);
  return {
    prompt,
    model,
    density,
    tokens,
    rates,
    tiers,
    tier,
    warmth,
    prefixes,
    chats: [...chats],
    parent,
    rewrite,
    change,
  };
}

export interface Reusable {
  messages: number;
  tokens: number;
}

/** How much of the parent's prompt a warm cache gives back, given what this model can cache at all. */
export function reusableOf(forecast: Forecast, addsUserMessage: boolean): Reusable {
  const { model, chats, parent, change } = forecast;
  if (!parent || change) return { messages: 0, tokens: 0 };
  const messages = sharedMessages(forecast, parent.request.fingerprint.messages.size, addsUserMessage);
  const measured = chats.findLast(({ request }) => request.fingerprint.messages.size === messages);
  return { messages, tokens: readableTokens(measured ? promptTokens(measured.usage) : 0, model) };
}

/** Only where markers decide does sending no cache fields switch the cache off. */
const billedTier = ({ tier, model }: Forecast): Tier | undefined =>
  tier ?? (model.caching === "markers" ? undefined : "short");

/** The longest prefix that a request can read. One that writes at the long tier pays again for what is kept short. */
export function cachedOf(forecast: Forecast, addsUserMessage: boolean): Prefix | undefined {
  const [{ prefixes }, tier] = [forecast, billedTier(forecast)];
  const shared = sharedMessages(forecast, prefixes.at(-1)?.messages ?? 0, addsUserMessage);
  return tier && prefixes.findLast((prefix) => prefix.messages <= shared && (tier === "short" || prefix.tier === tier));
}

/** The input price of a request. */
export function inputUsd(forecast: Forecast, addsUserMessage: boolean): number | undefined {
  const { rates, tokens, model } = forecast;
  if (!rates) return undefined;
  const read = Math.min(tokens, cachedOf(forecast, addsUserMessage)?.tokens ?? 0);
  return (
    costOf({ read }, rates) +
    dollars(tokens - read, uncachedRate(rates, tokens < model.minimumTokens ? undefined : billedTier(forecast)))
  );
}
