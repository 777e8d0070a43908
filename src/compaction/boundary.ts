// Where the summarised part ends and the tail begins. A call and its results always stay on one side.
import type { Outlook } from "../cache/outlook.ts";
import { messageBytes, transcriptBytes } from "../cache/size.ts";
import type { Message } from "../conversation/message.ts";

/** A longer tail would leave a small conversation hardly smaller. */
const MAX_TAIL_SHARE = 0.15;

/** The end of the last request, or where that is unknown, the start of the last reply. */
export function endOfLastRequest({ prompt: { messages }, parent, change }: Outlook): number {
  if (parent && !change) return parent.request.fingerprint.messages.size;
  return Math.max(
    0,
    messages.findLastIndex(({ role }) => role === "assistant"),
  );
}

/** How many leading messages a summary replaces, leaving up to `tailTokens` before the last request's end. */
export function cutFor(outlook: Outlook, tailTokens: number): number {
  const { messages } = outlook.prompt;
  let room = Math.min(tailTokens, outlook.tokens * MAX_TAIL_SHARE) / outlook.density;
  let cut = endOfLastRequest(outlook);
  for (let index = cut - 1; index > 0; index--) {
    const message = messages[index];
    if (!message || message.id === messages[index - 1]?.id) break;
    // A rewrite drops the tail's reasoning, but not its images.
    room -= message.role === "assistant" ? transcriptBytes(message) : messageBytes(message);
    if (room < 0) break;
    if (message.role !== "result") cut = index;
  }
  return cut;
}

/** A checkpoint and notes alone are already as short as a summary would make them. */
export const holdsWork = (messages: readonly Message[]): boolean =>
  messages.some((message) => message.role === "assistant" || (message.role === "user" && message.source === "user"));
