// When to prune. On a warm cache it costs a rebuild, so only a budget or a provider's limit sets it off. When the
// prompt has to be written again anyway it is free, and goes much further.
import type { Outlook } from "../cache/outlook.ts";
import { sum } from "../cache/size.ts";
import { hasExpired } from "../cache/warmth.ts";
import type { Image } from "../conversation/content.ts";
import { imagesOf } from "../conversation/message.ts";
import type { Draft } from "../conversation/records.ts";
import { planPrune, prunableTokens } from "./pruning.ts";
import type { CompactionSettings } from "./settings.ts";

/** Providers refuse a request past 32 MB (20 on Gemini), whatever its tokens. */
const MAX_IMAGE_FILE_BYTES = 14 * 2 ** 20;
/** Anthropic takes more images than this only if none has a longer side than that. */
const FEW_IMAGES = 20;
const MAX_SIDE_AMONG_MANY = 2000;

export interface PruneSituation {
  outlook: Outlook;
  settings: CompactionSettings;
  pinned: ReadonlySet<number>;
}

export interface PruneDecision {
  move: "prune";
  plan: Draft<"prune">;
  reason: string;
  numbers: Record<string, number>;
}

function imagesAccepted(images: readonly Image[]): number {
  const tooHeavy = sum(images, ({ bytes }) => bytes) > MAX_IMAGE_FILE_BYTES;
  const oneIsLarge = images.some(({ width, height }) => Math.max(width, height) > MAX_SIDE_AMONG_MANY);
  return Math.min(tooHeavy ? images.length - 1 : Infinity, oneIsLarge ? FEW_IMAGES : Infinity);
}

function imagesFreedBy({ images, results }: Draft<"prune">, { prompt }: Outlook): number {
  const taken = new Set([...images, ...results]);
  return sum(prompt.messages, (message) => (taken.has(message.id) ? imagesOf(message).length : 0));
}

export function decidePrune({ outlook, settings, pinned }: PruneSituation): PruneDecision | undefined {
  const { tokens, warmth, change } = outlook;
  const coldSize = settings["compaction.coldWorkingSize"];
  const rebuildsAnyway = (hasExpired(warmth) || change !== undefined) && tokens >= coldSize;
  const [output, images] = [prunableTokens(outlook), outlook.prompt.messages.flatMap(imagesOf)];
  const outputTrigger = settings["pruning.toolOutput"]
    ? Math.min(settings["pruning.toolOutputBudget"], rebuildsAnyway ? coldSize / 2 : Infinity)
    : Infinity;
  const imageTrigger = settings["pruning.images"]
    ? Math.min(settings["pruning.imageBudget"], imagesAccepted(images), rebuildsAnyway ? FEW_IMAGES : Infinity)
    : Infinity;
  if (!rebuildsAnyway && output <= outputTrigger && images.length <= imageTrigger) return undefined;

  // Once the prefix breaks, both kinds go down to half, so that the other does not break it again soon.
  const targets = { toolOutputTokens: outputTrigger / 2, images: Math.floor(imageTrigger / 2) };
  const plan = planPrune(outlook, targets, pinned);
  if (!plan) return undefined;
  // Where pins hold most of the excess, taking the little that is left would break the prefix at every step.
  const isWorthIt =
    rebuildsAnyway || plan.tokensFreed >= outputTrigger / 4 || imagesFreedBy(plan, outlook) >= imageTrigger / 4;
  if (!isWorthIt) return undefined;
  const reason = rebuildsAnyway ? "The cache has to be written again anyway." : "Old output has passed its budget.";
  return { move: "prune", plan, reason, numbers: { tokens, toolOutputTokens: output, images: images.length } };
}
