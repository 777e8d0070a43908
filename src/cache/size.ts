// Prompt sizes. They are measured in bytes, and become tokens at the density that the provider last reported.
import { promptTokens } from "../conversation/billing.ts";
import type { Answered } from "../conversation/cache-trail.ts";
import type { Block, Image } from "../conversation/content.ts";
import { imagesOf, type Message, type Prompt } from "../conversation/message.ts";
import { sameModel, type Setup } from "../conversation/setup.ts";
import { remembered } from "./remembered.ts";

/** Tokens per byte until a provider has reported a size. Source code runs a little denser than prose's quarter. */
export const DEFAULT_DENSITY = 0.28;
/** Roles, ids and delimiters. */
const FRAMING_BYTES = 40;
const IMAGE_PATCH_PIXELS = 28;
const MAX_IMAGE_TOKENS = 4784;

export const sum = <Item>(items: readonly Item[], pick: (item: Item) => number): number =>
  items.reduce((total, item) => total + pick(item), 0);

export const textBytes = (text: string): number => Buffer.byteLength(text) + FRAMING_BYTES;

export function imageBytes({ width, height }: Image): number {
  const patches = Math.ceil(width / IMAGE_PATCH_PIXELS) * Math.ceil(height / IMAGE_PATCH_PIXELS);
  return Math.round(Math.min(patches, MAX_IMAGE_TOKENS) / DEFAULT_DENSITY);
}

const blockBytes = (block: Block): number => textBytes(block.type === "call" ? block.name + block.args : block.text);

export const messageBytes = remembered((message: Message): number => {
  switch (message.role) {
    case "user":
      return sum(message.texts, textBytes) + sum(message.images, imageBytes);
    case "result":
      return textBytes(message.text) + sum(message.images, imageBytes);
    case "assistant":
      return sum(message.blocks, blockBytes);
    case "native":
      return textBytes(JSON.stringify(message.item));
  }
});

/** What a flattened transcript keeps of a message: neither media nor reasoning. */
export function transcriptBytes(message: Message): number {
  const reasoning = message.role === "assistant" ? message.blocks.filter(({ type }) => type === "reasoning") : [];
  return messageBytes(message) - sum(imagesOf(message), imageBytes) - sum(reasoning, blockBytes);
}

export const setupBytes = remembered((setup: Setup): number => textBytes(setup.system + JSON.stringify(setup.tools)));

export const promptBytes = ({ setup, messages }: Prompt): number => setupBytes(setup) + sum(messages, messageBytes);

export function densityOf(chats: readonly Answered[], setup: Setup): number {
  const anchor = chats.findLast(({ request, usage }) => usage.detail !== "estimate" && sameModel(request, setup));
  return anchor ? promptTokens(anchor.usage) / anchor.request.bytes : DEFAULT_DENSITY;
}
