import { setImmediate as yieldToOthers } from "node:timers/promises";
import * as z from "zod";
import type { Conversation } from "../../log/conversation.ts";
import type { LogRecord } from "../../log/records.ts";
import { excerpt, sliceText } from "../../util/text.ts";
import { withoutRewound } from "../../log/timeline.ts";
import { wholeText } from "../../log/as-text.ts";
import { defineTool, type Outcome, type Tool, type ToolContext } from "../tool.ts";

const HITS_PER_PAGE = 20;
const EXCERPT_RADIUS = 120;
const NOTE_LENGTH = 200;
/** The host gets a turn after this much text has been searched. */
const LENGTH_BETWEEN_YIELDS = 2 ** 21;

function fetchRecord(address: number, offset: number, { conversation, limit }: ToolContext): Outcome {
  const record = withoutRewound(conversation.records).find(({ id }) => id === address);
  const text = record && wholeText(record, conversation.blobs);
  if (!record || text === undefined) throw new Error(`Nothing is stored at address ${address}.`);
  if (offset > 0 && offset >= text.length) throw new Error(`It has only ${text.length} characters.`);
  const end = offset + limit - NOTE_LENGTH;
  const more = end < text.length ? `\n[Characters ${offset}-${end} of ${text.length}. Continue at offset ${end}.]` : "";
  const images = record.type === "user" ? record.input.images : record.type === "result" ? record.images : undefined;
  return {
    text: sliceText(text, offset, end) + more,
    images: offset === 0 ? images?.filter(({ hash }) => conversation.blobs.has(hash)) : undefined,
  };
}

/** The call that asks, and earlier answers to such calls, would match every query. */
function searchable(conversation: Conversation): LogRecord[] {
  const records = withoutRewound(conversation.records);
  const asking = records.findLast(({ type }) => type === "assistant");
  return records.filter((record) => record !== asking && !(record.type === "result" && record.tool === "recall"));
}

async function searchLog(query: string, skip: number, { conversation, signal }: ToolContext): Promise<Outcome> {
  const pattern = new RegExp(
    query
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replace(/\s+/g, "\\s+"),
    "i",
  );
  const hits: string[] = [];
  let searched = 0;
  for (const record of searchable(conversation).reverse()) {
    const text = wholeText(record, conversation.blobs) ?? "";
    const position = text.search(pattern);
    if (position >= 0) {
      const source = record.type === "result" ? `${record.tool} result` : record.type;
      hits.push(
        `address ${record.id} (${source}), offset ${position}: ${excerpt(text, position, EXCERPT_RADIUS).replace(/\s+/g, " ")}`,
      );
    }
    if (hits.length > skip + HITS_PER_PAGE) break;
    if ((searched += text.length) < LENGTH_BETWEEN_YIELDS) continue;
    searched = 0;
    await yieldToOthers();
    signal.throwIfAborted();
  }
  const more = hits.length > skip + HITS_PER_PAGE ? [`[Older matches follow at offset ${skip + HITS_PER_PAGE}.]`] : [];
  return { text: [...hits.slice(skip, skip + HITS_PER_PAGE), ...more].join("\n") || "No matches." };
}

export const recall: Tool = defineTool({
  name: "recall",
  kind: "recall",
  label: "Recall",
  subject: ({ query, address }) => query ?? (typeof address === "number" && `address ${address}`),
  description:
    "Look back into this whole conversation, including what was condensed, cut or removed. Search for a phrase with query, or fetch one message or tool output by address.",
  schema: z.object({
    query: z.string().max(500).optional(),
    address: z.int().optional(),
    offset: z.int().min(0).optional(),
  }),
  concurrent: true,
  run({ query, address, offset = 0 }, context) {
    if (address !== undefined) return fetchRecord(address, offset, context);
    if (!query?.trim()) throw new Error("Give a query or an address.");
    return searchLog(query, offset, context);
  },
});
