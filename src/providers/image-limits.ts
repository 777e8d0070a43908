import type { Image } from "../log/content.ts";
import { sum } from "../util/collections.ts";

/** Providers refuse a request past 32 MB (20 on Gemini), whatever its tokens. */
const MAX_IMAGE_FILE_BYTES = 14 * 2 ** 20;
/** Anthropic takes more images than this only if none has a longer side than that. */
export const FEW_IMAGES = 20;
const MAX_SIDE_AMONG_MANY = 2000;

/** How many of these images one request may hold. */
export function imagesAccepted(images: readonly Image[]): number {
  const tooHeavy = sum(images, ({ bytes }) => bytes) > MAX_IMAGE_FILE_BYTES;
  const oneIsLarge = images.some(({ width, height }) => Math.max(width, height) > MAX_SIDE_AMONG_MANY);
  return Math.min(tooHeavy ? images.length - 1 : Infinity, oneIsLarge ? FEW_IMAGES : Infinity);
}
