import { promptTokens, type Rates, type Rewrite, type Tier } from "../conversation/billing.ts";
import type { Answered } from "../conversation/cache-trail.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Prompt } from "../conversation/message.ts";
import type { Model } from "../providers/model.ts";
import { firstChange } from "./fingerprint.ts";
import { costOf, dollars, ratesFor, uncachedRate } from "./prices.ts";
import { densityOf, promptBytes } from "./size.ts";
import { tierFor } from "./tier.ts";
import { warmthOf, type Warmth } from "./warmth.ts";

/** The next request's prospects at one moment. Policies and the request builder read this and never the log. */
export interface Outlook {
  prompt: Prompt;
  model: Model;
  /** Tokens per byte. */
  density: number;
  tokens: number;
  rates: Rates | undefined;
  tier: Tier | undefined;
  warmth: Warmth | undefined;
  parent: Answered | undefined;
  rewrite: Rewrite | undefined;
  /** Where the prompt parts from its parent's, if it does. */
  change: string | undefined;
}

export function outlookOf(conversation: Conversation, model: Model, now: number): Outlook {
  const { prompt } = conversation;
  const { trail } = conversation.state;
  const density = densityOf(trail.chats, prompt.setup);
  const tokens = Math.round(promptBytes(prompt) * density);
  const warmth = warmthOf(trail, now);
  const change = firstChange(
    prompt,
    trail.chats.map(({ request }) => request.fingerprint),
  );
  const tier = tierFor(prompt.setup, model, trail, change !== undefined || !warmth || warmth.spent >= 1);
  const { parent, rewrite } = trail;
  return { prompt, model, density, tokens, rates: ratesFor(model, tokens), tier, warmth, parent, rewrite, change };
}

export interface Reusable {
  messages: number;
  tokens: number;
}

/** How much of the parent's prompt a warm cache gives back, given what this model can cache at all. */
export function reusableOf({ prompt, model, density, parent, change }: Outlook, addsUserMessage: boolean): Reusable {
  if (!parent || change) return { messages: 0, tokens: 0 };
  const sent = prompt.messages.slice(0, parent.request.fingerprint.messages.size);
  const turnStart = sent.findLastIndex(({ role }) => role === "user");
  const stripped =
    model.stripsThinking && addsUserMessage
      ? sent.findIndex(
          (one, index) => index > turnStart && "blocks" in one && one.blocks.some(({ type }) => type === "reasoning"),
        )
      : -1;
  const messages = stripped < 0 ? sent.length : stripped;
  const tokens =
    stripped < 0 ? promptTokens(parent.usage) : promptBytes({ ...prompt, messages: sent.slice(0, stripped) }) * density;
  const granules = tokens < model.minimumTokens ? 0 : Math.floor(tokens / model.granularityTokens);
  return { messages, tokens: granules * model.granularityTokens };
}

/** The input price of a request that finds nothing in the cache. */
export const coldUsd = ({ tokens, rates, tier }: Pick<Outlook, "tokens" | "rates" | "tier">): number | undefined =>
  rates && dollars(tokens, uncachedRate(rates, tier));

/** The input price of the next request as things stand. */
export function nextRequestUsd(outlook: Outlook): number | undefined {
  const { rates, warmth, tokens } = outlook;
  const read = warmth && warmth.spent < 1 ? Math.min(tokens, reusableOf(outlook, true).tokens) : 0;
  return rates && costOf({ read }, rates) + (coldUsd({ ...outlook, tokens: tokens - read }) ?? 0);
}
