// The summary that needs no cache: the history as text, slimmed and then chunked until it fits the summary model.
import type { Outlook } from "../cache/outlook.ts";
import { ratesFor } from "../cache/prices.ts";
import { DEFAULT_DENSITY, promptBytes, sum } from "../cache/size.ts";
import { instruction, withImagesAsText, type Message } from "../conversation/message.ts";
import type { Setup } from "../conversation/setup.ts";
import { cutMiddle, enclose } from "../conversation/text.ts";
import { blocksAsText } from "../conversation/transcript.ts";
import type { Model } from "../providers/model.ts";
import { summaryReserve } from "./limits.ts";
import { STANDALONE_SYSTEM, standaloneInstruction } from "./prompts.ts";

const SLIM_RESULT_LENGTH = 1500;
/** The instruction, and room for the estimate to be wrong. */
const USABLE_SHARE = 0.85;

function asText(original: Message): string {
  const message = withImagesAsText(original, "left out");
  switch (message.role) {
    case "user":
      return `[${message.source}]\n${message.texts.join("\n")}`;
    case "assistant":
      return `[agent]\n${blocksAsText(message.blocks)}`;
    case "result":
      return `[${message.tool} result, address ${message.id}]\n${message.text}`;
    case "native":
      return `[earlier work]\n${typeof message.item.content === "string" ? message.item.content : "Not readable."}`;
  }
}

const bytesOf = (text: string): number => Buffer.byteLength(text);

/** One chunk where the history fits. Later chunks leave room for the summary of those before them. */
export function transcriptChunks(messages: readonly Message[], model: Model, density: number): string[] {
  const capacity = (reserves: number): number =>
    ((model.window - reserves * summaryReserve(model.window)) * USABLE_SHARE) / Math.max(density, DEFAULT_DENSITY);
  const texts = messages.map(asText);
  let excess = sum(texts, bytesOf) - capacity(1);
  // Oldest first, so that the newest work stays whole.
  const slimmed = texts.map((text, index) => {
    if (excess <= 0 || messages[index]?.role !== "result") return text;
    const slim = cutMiddle(text, SLIM_RESULT_LENGTH, "Left out.");
    excess -= bytesOf(text) - bytesOf(slim);
    return slim;
  });
  if (excess <= 0) return [slimmed.join("\n\n")];
  const chunks: string[][] = [];
  let room = 0;
  for (const whole of slimmed) {
    const text = cutMiddle(whole, (capacity(2) * whole.length) / bytesOf(whole), "Left out.");
    if (bytesOf(text) > room) {
      chunks.push([]);
      room = capacity(2);
    }
    room -= bytesOf(text);
    chunks.at(-1)?.push(text);
  }
  return chunks.map((chunk) => chunk.join("\n\n"));
}

interface Part {
  chunk: string;
  summarySoFar: string | undefined;
  focus: string | undefined;
}

/** A conversation of one message, with no tools, no parent and no cache writes. */
export function standaloneOutlook({ prompt: main, density }: Outlook, model: Model, part: Part): Outlook {
  const maxOutput = Math.min(model.maxOutput, summaryReserve(model.window));
  const setup: Setup = {
    ...main.setup,
    model: model.id,
    system: STANDALONE_SYSTEM,
    tools: [],
    thinking: { style: "none", effort: "default" },
    maxOutput,
    retention: "off",
    serverCompaction: false,
  };
  const texts = [
    ...(part.summarySoFar ? [enclose("summary-so-far", part.summarySoFar)] : []),
    enclose("transcript", part.chunk),
    standaloneInstruction(part.focus, maxOutput),
  ];
  const prompt = { setup, messages: [instruction(texts.join("\n\n"))] };
  const tokens = Math.round(promptBytes(prompt) * density);
  const uncached = { tier: undefined, warmth: undefined, parent: undefined, rewrite: undefined, change: undefined };
  return { prompt, model, density, tokens, rates: ratesFor(model, tokens), chats: [], ...uncached };
}
