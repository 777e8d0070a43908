import { promptTokens, type Rates, type Rewrite, type Tier } from "../log/billing.ts";
import type { Answered } from "../log/cache-trail.ts";
import type { Conversation } from "../log/conversation.ts";
import type { Message, Prompt } from "../log/message.ts";
import type { Model } from "../providers/model.ts";
import { firstChange } from "./fingerprint.ts";
import { tierFor, warmthOf, type Warmth } from "./lifetime.ts";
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
  tier: Tier | undefined;
  warmth: Warmth | undefined;
  /** The main-loop requests so far. The last of them is the parent. */
  chats: readonly Answered[];
  parent: Answered | undefined;
  rewrite: Rewrite | undefined;
  /** Where the prompt parts from its parent's, if it does. */
  change: string | undefined;
}

export function forecastOf(conversation: Conversation, model: Model, now: number): Forecast {
  const { prompt } = conversation;
  const { trail } = conversation.state;
  const density = densityOf(trail.chats, prompt.head);
  const tokens = Math.round(promptBytes(prompt) * density);
  const warmth = warmthOf(trail, now);
  const change = firstChange(
    prompt,
    trail.chats.map(({ request }) => request.fingerprint),
  );
  const tier = tierFor(prompt.head, model, trail, change !== undefined || !warmth || warmth.spent >= 1);
  const { chats, parent, rewrite } = trail;
  const rates = ratesFor(model, tokens);
  return { prompt, model, density, tokens, rates, tier, warmth, chats: [...chats], parent, rewrite, change };
}

export interface Reusable {
  messages: number;
  tokens: number;
}

/** Where a model that strips earlier thinking parts from what it was sent: at this turn's first thought. */
function firstThoughtOfTurn(sent: readonly Message[]): number {
  const turnStart = sent.findLastIndex(({ role }) => role === "user");
  const thinks = (message: Message): boolean =>
    "blocks" in message && message.blocks.some(({ type }) => type === "reasoning");
  const found = sent.findIndex((message, index) => index > turnStart && thinks(message));
  return found < 0 ? sent.length : found;
}

/** How much of the parent's prompt a warm cache gives back, given what this model can cache at all. */
export function reusableOf({ prompt, model, chats, parent, change }: Forecast, addsUserMessage: boolean): Reusable {
  if (!parent || change) return { messages: 0, tokens: 0 };
  const sent = prompt.messages.slice(0, parent.request.fingerprint.messages.size);
  const messages = model.stripsThinking && addsUserMessage ? firstThoughtOfTurn(sent) : sent.length;
  const measured = chats.findLast(({ request }) => request.fingerprint.messages.size === messages);
  const tokens = measured ? promptTokens(measured.usage) : 0;
  const granules = tokens < model.minimumTokens ? 0 : Math.floor(tokens / model.granularityTokens);
  return { messages, tokens: granules * model.granularityTokens };
}

/** The input price of a request that finds nothing in the cache. */
export const coldUsd = ({ tokens, rates, tier }: Pick<Forecast, "tokens" | "rates" | "tier">): number | undefined =>
  rates && dollars(tokens, uncachedRate(rates, tier));

/** The input price of the next request as things stand. */
export function nextRequestUsd(forecast: Forecast): number | undefined {
  const { rates, warmth, tokens } = forecast;
  const read = warmth && warmth.spent < 1 ? Math.min(tokens, reusableOf(forecast, true).tokens) : 0;
  return rates && costOf({ read }, rates) + (coldUsd({ ...forecast, tokens: tokens - read }) ?? 0);
}
