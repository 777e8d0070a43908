// Pruning breaks the prefix, so it happens seldom and in one large batch, anchored to record ids: down to half of what
// set it off. What the model has not seen yet is left alone, unless nothing else can make room.
import type { Outlook } from "../cache/outlook.ts";
import { imageBytes, messageBytes, sum } from "../cache/size.ts";
import { imagesOf, type Message } from "../conversation/message.ts";
import type { Draft } from "../conversation/records.ts";

/** A stub saves little on a smaller result. */
const MIN_RESULT_BYTES = 600;

export interface PruneTargets {
  /** How much tool output, and how many images, may stay. */
  toolOutputTokens: number;
  images: number;
  unseenToo?: boolean;
}

const isPrunable = (message: Message): boolean =>
  message.role === "result" && messageBytes(message) >= MIN_RESULT_BYTES;

export const prunableTokens = ({ prompt, density }: Outlook): number =>
  Math.round(sum(prompt.messages.filter(isPrunable), messageBytes) * density);

const imageCount = ({ prompt }: Outlook): number => sum(prompt.messages, (message) => imagesOf(message).length);

/** Oldest first. Undefined where there is nothing to take. */
export function planPrune(
  outlook: Outlook,
  targets: PruneTargets,
  pinned: ReadonlySet<number>,
): Draft<"prune"> | undefined {
  const { prompt, density } = outlook;
  const lastReply = prompt.messages.findLastIndex(({ role }) => role === "assistant");
  const candidates = targets.unseenToo ? prompt.messages : prompt.messages.slice(0, Math.max(0, lastReply));
  const plan: Draft<"prune"> = { type: "prune", results: [], images: [], tokensFreed: 0 };
  let excessTokens = prunableTokens(outlook) - targets.toolOutputTokens;
  let excessImages = imageCount(outlook) - targets.images;
  for (const message of candidates) {
    const images = imagesOf(message);
    if (excessTokens > 0 && isPrunable(message)) {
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
