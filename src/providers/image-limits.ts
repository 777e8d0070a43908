import type { Image } from "../log/content.ts";
import type { Model } from "./model.ts";

/** Providers refuse a request past 32 MB (20 on Gemini), whatever its tokens. */
const MAX_IMAGE_FILE_BYTES = 14 * 2 ** 20;
/** Anthropic takes more images than this only if none has a longer side than that. */
export const FEW_IMAGES = 20;
const MAX_SIDE_AMONG_MANY = 2000;
const maxImages = (window: number): number => (window > 200_000 ? 600 : 100);

/** How many of these images, counted from the newest, one request may hold. */
export function imagesAccepted(images: readonly Image[], { window, maxImageBytes = Infinity }: Model): number {
  let [count, bytes, oneIsLarge] = [0, 0, false];
  for (const image of images.toReversed()) {
    bytes += image.bytes;
    oneIsLarge ||= Math.max(image.width, image.height) > MAX_SIDE_AMONG_MANY;
    if (image.bytes > maxImageBytes) return count;
    if (bytes > MAX_IMAGE_FILE_BYTES || count >= (oneIsLarge ? FEW_IMAGES : maxImages(window))) return count;
    count++;
  }
  return Infinity;
}
