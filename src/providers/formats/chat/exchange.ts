import type { Usage } from "../../../log/billing.ts";
import type { Block, StopReason } from "../../../log/content.ts";
import { openAiClient } from "../openai-client.ts";
import { appendDelta, fromGrossUsage, type Exchange } from "../wire.ts";
import { CallAssembler, type CallDelta } from "./calls.ts";
import { encode } from "./encode.ts";

const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;
/** Signed reasoning, as OpenRouter and LiteLLM pass it on. */
const SIGNED_FIELDS = ["reasoning_details", "thinking_blocks"] as const;

type Piece = Record<string, unknown>;

type ChunkDelta = { content?: string | null; tool_calls?: CallDelta[] | null } & Partial<
  Record<(typeof REASONING_FIELDS)[number], string | null> & Record<(typeof SIGNED_FIELDS)[number], Piece[] | null>
>;

/** The union of what compatible servers send, all of it optional. */
interface Chunk {
  id?: string;
  choices?: { delta?: ChunkDelta; finish_reason?: string | null }[] | null;
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
    prompt_cache_hit_tokens?: number;
    cached_tokens?: number;
    cache_creation_input_tokens?: number;
  } | null;
  timings?: { cache_n?: number };
}

const STOP_REASONS: Record<string, StopReason> = { tool_calls: "tools", length: "length", content_filter: "refusal" };

function usageOf({ usage, timings }: Chunk, writesLong: boolean): Usage | undefined {
  if (!usage?.prompt_tokens) return undefined;
  const details = usage.prompt_tokens_details;
  const written = details?.cache_write_tokens ?? usage.cache_creation_input_tokens;
  return fromGrossUsage({
    prompt: usage.prompt_tokens,
    output: usage.completion_tokens ?? 0,
    read: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? timings?.cache_n,
    written,
    longWritten: writesLong ? written : 0,
  });
}

/** A signed block streams as pieces of text and then its signature, and must go back as one. */
function mergePiece(pieces: Piece[], piece: Piece): void {
  const last = pieces.at(-1);
  if (!last || last.signature || "data" in last || last.type !== piece.type || last.index !== piece.index) {
    pieces.push({ ...piece });
    return;
  }
  for (const [key, value] of Object.entries(piece)) {
    const grows = ["text", "thinking", "summary"].includes(key) && typeof last[key] === "string";
    last[key] = grows ? [last[key], value].join("") : (value ?? last[key]);
  }
}

function acceptReasoning(current: Exchange, reasoning: Extract<Block, { type: "reasoning" }>, delta: ChunkDelta): void {
  const field = REASONING_FIELDS.find((name) => delta[name]);
  const text = field && delta[field];
  if (text) {
    reasoning.text += text;
    reasoning.replay = { ...reasoning.replay, field };
    current.onDelta({ type: "reasoning", text });
  }
  for (const name of SIGNED_FIELDS) {
    for (const piece of delta[name] ?? []) mergePiece(((reasoning.replay ??= {})[name] ??= []) as Piece[], piece);
  }
}

export async function exchange(current: Exchange): Promise<void> {
  const { request, connection, reply, signal } = current;
  const body = encode(request, connection.preset);
  const stream = (await openAiClient(current).chat.completions.create(body, { signal })) as AsyncIterable<Chunk>;
  const writesLong = request.marks.messages.get(request.messages.length - 1) === "long";
  const assembler = new CallAssembler();
  const reasoning: Block = { type: "reasoning", text: "" };
  let stop: StopReason | undefined;
  for await (const chunk of stream) {
    reply.began = true;
    reply.id ??= chunk.id;
    reply.usage = usageOf(chunk, writesLong) ?? reply.usage;
    const { delta = {}, finish_reason: finish } = chunk.choices?.[0] ?? {};
    acceptReasoning(current, reasoning, delta);
    if (delta.content) appendDelta(current, { type: "text", text: delta.content });
    for (const call of delta.tool_calls ?? []) assembler.accept(call);
    if (finish === "error") throw new Error("server_error: the reply ended with an error");
    if (finish) stop = STOP_REASONS[finish] ?? "end";
  }
  reply.blocks = [...(reasoning.replay ? [reasoning] : []), ...reply.blocks, ...assembler.calls];
  reply.stop = stop;
}
