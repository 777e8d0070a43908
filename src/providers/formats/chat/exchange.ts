import { Stream } from "openai/streaming";
import { promptTokens, type Usage } from "../../../log/billing.ts";
import type { Block, StopReason } from "../../../log/content.ts";
import { ProviderError, reported } from "../../errors.ts";
import { openAiClient } from "../../transports/openai-client.ts";
import { appendDelta, fromGrossUsage, type Exchange } from "../wire.ts";
import { CallAssembler, type CallDelta } from "./calls.ts";
import { encode } from "./encode.ts";

const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;
/** Signed reasoning, as OpenRouter and LiteLLM pass it on. */
const SIGNED_FIELDS = ["reasoning_details", "thinking_blocks"] as const;

type Piece = Record<string, unknown>;

type ChunkDelta = {
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
} & Partial<
  Record<(typeof REASONING_FIELDS)[number], string | null> & Record<(typeof SIGNED_FIELDS)[number], Piece[] | null>
>;

interface ChunkUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: {
    cached_tokens?: number;
    cache_write_tokens?: number;
    cache_creation_input_tokens?: number;
  } | null;
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  cache_creation_input_tokens?: number;
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

/** The union of what compatible servers send, all of it optional. */
interface Chunk {
  id?: string;
  object?: string;
  choices?: { delta?: ChunkDelta | null; finish_reason?: string | null; usage?: ChunkUsage }[] | null;
  usage?: ChunkUsage | null;
  timings?: { cache_n?: number };
}

const STOP_REASONS: Record<string, StopReason> = { tool_calls: "tools", length: "length", content_filter: "refusal" };

const BROKEN_OFF = new Set(["error", "network_error", "abort", "insufficient_system_resource"]);
/** Enough of a stream's end to hold its last two events. */
const TAIL_BYTES = 2048;

/** With the user's own key, OpenRouter charges a fee and the vendor the rest. */
const chargeOf = ({ cost, is_byok: isOwnKey, cost_details: details }: ChunkUsage): number | undefined =>
  cost === undefined ? undefined : cost + (isOwnKey ? (details?.upstream_inference_cost ?? 0) : 0);

function usageOf({ choices, usage: outer, timings }: Chunk, writesLong: boolean): Usage | undefined {
  const usage = outer ?? choices?.[0]?.usage;
  if (!usage?.prompt_tokens) return undefined;
  const details = usage.prompt_tokens_details;
  const written =
    details?.cache_write_tokens ?? details?.cache_creation_input_tokens ?? usage.cache_creation_input_tokens;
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
    // LiteLLM repeats the whole text beside the signature.
    const isRepeat = piece.signature && value === last[key];
    const grows = ["text", "thinking", "summary"].includes(key) && typeof last[key] === "string" && !isRepeat;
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

/**
 * The SDK hides two things at a stream's end: the "[DONE]" that alone tells a whole reply where a server gives no finish
 * reason, and the "error:" field in which llama.cpp has reported a failure.
 */
function chunksOf(response: Response): { stream: AsyncIterable<Chunk>; ending: () => string } {
  let tail = "";
  const watch = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, next): void {
      tail = (tail + Buffer.from(bytes.subarray(-TAIL_BYTES)).toString()).slice(-TAIL_BYTES);
      next.enqueue(bytes);
    },
  });
  const watched = new Response(response.body?.pipeThrough(watch), { headers: [...response.headers] });
  return {
    stream: Stream.fromSSEResponse<Chunk>(watched, new AbortController()),
    ending: () => tail.trimEnd(),
  };
}

export async function exchange(current: Exchange): Promise<void> {
  const { request, connection, reply, signal } = current;
  const body = encode(request, connection.preset);
  const client = openAiClient(connection, request.cacheKey);
  const response = await client.chat.completions.create(body, { signal }).asResponse();
  const { stream, ending } = chunksOf(response);
  const writesLong = request.marks.messages.get(request.messages.length - 1) === "long";
  const assembler = new CallAssembler();
  const reasoning: Block = { type: "reasoning", text: "" };
  let stop: StopReason | undefined;
  for await (const chunk of stream) {
    if (chunk.object === "error") throw reported({ message: JSON.stringify(chunk) });
    current.onProgress();
    if (connection.preset.reportsCost && chunk.usage) reply.usd = chargeOf(chunk.usage) ?? reply.usd;
    reply.id ??= chunk.id;
    reply.usage = usageOf(chunk, writesLong) ?? reply.usage;
    const [delta, finish] = [chunk.choices?.[0]?.delta ?? {}, chunk.choices?.[0]?.finish_reason];
    acceptReasoning(current, reasoning, delta);
    const text = Array.isArray(delta.content) ? delta.content.map((part) => part.text ?? "").join("") : delta.content;
    if (text) appendDelta(current, { type: "text", text });
    if (delta.refusal) {
      appendDelta(current, { type: "text", text: delta.refusal });
      stop = "refusal";
    }
    for (const call of delta.tool_calls ?? []) assembler.accept(call);
    if (finish && BROKEN_OFF.has(finish)) throw new ProviderError("overloaded", `(The reply ended with ${finish}.)`);
    if (finish && stop !== "refusal") stop = STOP_REASONS[finish] ?? "end";
  }
  const failure = /\nerror:(.+)/.exec(`\n${ending()}`)?.[1];
  if (failure) throw reported({ message: failure });
  reply.blocks = [...(reasoning.replay ? [reasoning] : []), ...reply.blocks, ...assembler.calls];
  // Ollama cuts what does not fit, and says so only by a prompt that fills its window.
  if (connection.preset.windowApi === "ollama" && reply.usage && promptTokens(reply.usage) >= request.model.window)
    throw new ProviderError("overflow", `(Ollama cut the prompt. ${connection.preset.windowAdvice ?? ""})`);
  reply.stop = stop ?? (ending().endsWith("[DONE]") ? "end" : undefined);
}
