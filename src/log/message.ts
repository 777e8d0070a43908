// The provider-neutral prompt. Messages are immutable, so that their hashes can be remembered.
import type { Block, Image, Replay } from "./content.ts";
import type { PromptHead } from "./prompt-head.ts";

export interface UserMessage {
  role: "user";
  id: number;
  source: "user" | "note" | "checkpoint" | "instruction";
  texts: readonly string[];
  images: readonly Image[];
}

export interface AssistantMessage {
  role: "assistant";
  id: number;
  blocks: readonly Block[];
}

export interface ResultMessage {
  role: "result";
  id: number;
  callId: string;
  tool: string;
  text: string;
  isError: boolean;
  images: readonly Image[];
}

/** A summary that the provider wrote, in its own form. */
export interface NativeMessage {
  role: "native";
  id: number;
  item: Replay;
}

export type Message = UserMessage | AssistantMessage | ResultMessage | NativeMessage;

export interface Prompt {
  head: PromptHead;
  messages: readonly Message[];
}

export const imagesOf = (message: Message): readonly Image[] => ("images" in message ? message.images : []);

/** A message that belongs to one request only, and so to no record. */
export const instruction = (text: string): UserMessage => ({
  role: "user",
  id: -1,
  source: "instruction",
  texts: [text],
  images: [],
});

export function withImagesAsText(
  message: Message,
  placeholder: string,
  goes: (image: Image) => boolean = Boolean,
): Message {
  if (!("images" in message) || !message.images.some(goes)) return message;
  const notes = message.images.filter(goes).map(({ width, height }) => `[Image, ${width}x${height}: ${placeholder}]`);
  const images = message.images.filter((image) => !goes(image));
  return message.role === "user"
    ? { ...message, texts: [...notes, ...message.texts], images }
    : { ...message, text: [message.text, ...notes].join("\n"), images };
}
