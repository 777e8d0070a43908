// Pruning breaks the prefix, so it happens seldom and in one large batch, anchored to record ids. What the model has not
// seen yet is left alone, unless nothing else can make room.
import { cachedOf, type Forecast } from "../cache/forecast.ts";
import { hasExpired } from "../cache/lifetime.ts";
import { imageBytes, messageBytes } from "../cache/size.ts";
import { imagesOf, type Message } from "../log/message.ts";
import type { NewRecord } from "../log/records.ts";
import { FEW_IMAGES, imagesAccepted } from "../providers/image-limits.ts";
import { sum } from "../util/collections.ts";
import { smallRecentResults } from "./recent-results.ts";
import type { CompactionSettings } from "./settings.ts";

/** A stub saves little on a smaller result. */
const MIN_RESULT_BYTES = 600;

export interface PruneTargets {
  /** How much tool output, and how many images, may stay. */
  toolOutputTokens: number;
  images: number;
  unseenToo?: boolean;
  /** Results that stay whatever the target. */
  spared?: ReadonlySet<number>;
}

const isPrunable = (message: Message): boolean =>
  message.role === "result" && messageBytes(message) >= MIN_RESULT_BYTES;

export const prunableTokens = ({ prompt, density }: Forecast): number =>
  Math.round(sum(prompt.messages.filter(isPrunable), messageBytes) * density);

const imageCount = ({ prompt }: Forecast): number => sum(prompt.messages, (message) => imagesOf(message).length);

/** Oldest first. Undefined where there is nothing to take. */
export function planPrune(
  forecast: Forecast,
  targets: PruneTargets,
  pinned: ReadonlySet<number>,
): NewRecord<"prune"> | undefined {
  const { prompt, density } = forecast;
  const lastReply = prompt.messages.findLastIndex(({ role }) => role === "assistant");
  const candidates = targets.unseenToo ? prompt.messages : prompt.messages.slice(0, Math.max(0, lastReply));
  const plan: NewRecord<"prune"> = { type: "prune", results: [], images: [], tokensFreed: 0 };
  let excessTokens = prunableTokens(forecast) - targets.toolOutputTokens;
  let excessImages = imageCount(forecast) - targets.images;
  for (const message of candidates) {
    const images = imagesOf(message);
    if (excessTokens > 0 && isPrunable(message) && !targets.spared?.has(message.id)) {
      const tokens = Math.round(messageBytes(message) * density);
      plan.results.push(message.id);
      plan.tokensFreed += tokens;
      excessTokens -= tokens;
      excessImages -= images.length;
    } else if (excessImages > 0 && images.length > 0 && !pinned.has(message.id)) {
      plan.images.push(message.id);
      plan.tokensFreed += Math.round(sum(images, imageBytes) * density);
      excessImages -= images.length;
    }
  }
  return plan.tokensFreed > 0 ? plan : undefined;
}

// When to prune. On a warm cache it costs a rebuild, so only a budget or a provider's limit sets it off. When the
// prompt has to be written again anyway it is free, and goes much further.

export interface PruneSituation {
  forecast: Forecast;
  settings: CompactionSettings;
  pinned: ReadonlySet<number>;
}

export interface PruneDecision {
  move: "prune";
  plan: NewRecord<"prune">;
  /** It only makes the request valid, and what else to do is still to be decided. */
  isForced?: boolean;
  reason: string;
  numbers: Record<string, number>;
}

function imagesFreedBy({ images, results }: NewRecord<"prune">, { prompt }: Forecast): number {
  const taken = new Set([...images, ...results]);
  return sum(prompt.messages, (message) => (taken.has(message.id) ? imagesOf(message).length : 0));
}

/** A provider would refuse the request, so neither a setting nor a pin holds this back. */
export function pruneToImageLimit({ forecast, pinned }: PruneSituation): PruneDecision | undefined {
  const images = forecast.prompt.messages.flatMap(imagesOf);
  const accepted = imagesAccepted(images, forecast.model);
  if (images.length <= accepted) return undefined;
  const gentle = planPrune(forecast, { toolOutputTokens: Infinity, images: Math.floor(accepted / 2) }, pinned);
  const firm = { toolOutputTokens: Infinity, images: accepted, unseenToo: true };
  const plan = gentle ?? planPrune(forecast, firm, pinned) ?? planPrune(forecast, firm, new Set());
  const reason = "The prompt holds more or larger images than the provider takes.";
  return plan && { move: "prune", plan, isForced: true, reason, numbers: { images: images.length, accepted } };
}

/** What goes when the prompt has to be written again anyway: all old output but the small and recent. */
export function planColdPrune({ forecast, settings, pinned }: PruneSituation): NewRecord<"prune"> | undefined {
  if (forecast.tokens < settings["compaction.coldWorkingSize"]) return undefined;
  const targets = {
    toolOutputTokens: settings["pruning.toolOutput"] ? 0 : Infinity,
    images: settings["pruning.images"]
      ? Math.floor(Math.min(settings["pruning.imageBudget"], FEW_IMAGES) / 2)
      : Infinity,
    spared: new Set(smallRecentResults(forecast.prompt.messages, forecast).map(({ id }) => id)),
  };
  return planPrune(forecast, targets, pinned);
}

function planWarmPrune({ forecast, settings, pinned }: PruneSituation): NewRecord<"prune"> | undefined {
  const outputBudget = settings["pruning.toolOutput"] ? settings["pruning.toolOutputBudget"] : Infinity;
  const imageBudget = settings["pruning.images"] ? settings["pruning.imageBudget"] : Infinity;
  if (prunableTokens(forecast) <= outputBudget && imageCount(forecast) <= imageBudget) return undefined;
  // Once the prefix breaks, both kinds go down to half, so that the other does not break it again soon.
  const plan = planPrune(forecast, { toolOutputTokens: outputBudget / 2, images: Math.floor(imageBudget / 2) }, pinned);
  // Where pins hold most of the excess, taking the little that is left would break the prefix at every step.
  const isWorthIt = plan && (plan.tokensFreed >= outputBudget / 4 || imagesFreedBy(plan, forecast) >= imageBudget / 4);
  return isWorthIt ? plan : undefined;
}

export function decidePrune(situation: PruneSituation): PruneDecision | undefined {
  const { forecast } = situation;
  const { tokens, warmth, change } = forecast;
  const isRewritten = change !== undefined && (cachedOf(forecast, false)?.tokens ?? 0) < tokens / 2;
  const cold = hasExpired(warmth) || isRewritten ? planColdPrune(situation) : undefined;
  const plan = cold ?? planWarmPrune(situation);
  if (!plan) return undefined;
  const reason = cold ? "The cache has to be written again anyway." : "Old output has passed its budget.";
  const numbers = { tokens, toolOutputTokens: prunableTokens(forecast), images: imageCount(forecast) };
  return { move: "prune", plan, reason, numbers };
}
