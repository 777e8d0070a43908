import { imageMeta } from "image-meta";
import type { Blobs } from "../log/blobs.ts";
import type { Image } from "../log/content.ts";
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE_PIXELS, megabytes } from "../util/limits.ts";

const MIME_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
};

export const isImageName = (path: string): boolean => /\.(png|jpe?g|gif|webp)$/i.test(path);

function measure(bytes: Uint8Array): Omit<Image, "hash"> | undefined {
  try {
    const { type = "", width, height } = imageMeta(bytes);
    const mime = MIME_TYPES[type];
    return mime && width && height ? { mime, width, height, bytes: bytes.length } : undefined;
  } catch {
    return undefined;
  }
}

export const imageMime = (bytes: Uint8Array): string => measure(bytes)?.mime ?? "application/octet-stream";

/** An image that a provider rejects would fail every later request too, so it is checked before it enters. */
export function storeImage(blobs: Blobs, bytes: Uint8Array): Image {
  if (bytes.length > MAX_IMAGE_BYTES) {
    throw new Error(`The image is ${megabytes(bytes.length)}, over the limit of ${megabytes(MAX_IMAGE_BYTES)}.`);
  }
  const image = measure(bytes);
  if (!image) throw new Error("The image is not a PNG, JPEG, GIF or WebP file.");
  if (Math.max(image.width, image.height) > MAX_IMAGE_SIDE_PIXELS) {
    throw new Error(
      `The image is ${image.width}x${image.height}, over the limit of ${MAX_IMAGE_SIDE_PIXELS} pixels a side.`,
    );
  }
  return { hash: blobs.put(bytes), ...image };
}
