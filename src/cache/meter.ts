import type { Message } from "../conversation/message.ts";
import type { Outlook } from "./outlook.ts";
import { messageBytes, setupBytes, sum, textBytes } from "./size.ts";

export type ContextParts = Record<"system" | "tools" | "checkpoint" | "messages" | "toolOutput", number>;

function partOf(message: Message): keyof ContextParts {
  if (message.role === "result") return "toolOutput";
  const isCheckpoint = message.role === "native" || (message.role === "user" && message.source === "checkpoint");
  return isCheckpoint ? "checkpoint" : "messages";
}

/** Estimated tokens, by what they are spent on. */
export function contextParts({ prompt: { setup, messages }, density }: Outlook): ContextParts {
  const tokensOf = (part: keyof ContextParts): number =>
    Math.round(density * sum(messages, (message) => (partOf(message) === part ? messageBytes(message) : 0)));
  return {
    system: Math.round(density * textBytes(setup.system)),
    tools: Math.round(density * (setupBytes(setup) - textBytes(setup.system))),
    checkpoint: tokensOf("checkpoint"),
    messages: tokensOf("messages"),
    toolOutput: tokensOf("toolOutput"),
  };
}
