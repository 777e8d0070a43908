import { outlookOf, type Outlook } from "../cache/outlook.ts";
import { costOf, ratesFor } from "../cache/prices.ts";
import { messageBytes } from "../cache/size.ts";
import { promptTokens, type Usage } from "../conversation/billing.ts";
import type { Block, StopReason } from "../conversation/content.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Connection } from "../providers/connection.ts";
import type { Directory } from "../providers/directory.ts";
import { ProviderError, toProviderError } from "../providers/errors.ts";
import type { Delta, Reply } from "../providers/wire.ts";
import { WIRES } from "../providers/wires.ts";
import { buildRequest, type RequestSpec } from "./build.ts";
import { MAX_ATTEMPTS, pause, refusedField, retryDelayMs } from "./retry.ts";
import { settleBlocks } from "./settle.ts";

export interface Retry {
  attempt: number;
  attempts: number;
  delayMs: number;
  error: ProviderError;
}

export interface SendOptions {
  signal: AbortSignal;
  /** Idle work gets one attempt: a later one might find the cache cold. */
  once?: boolean;
  onRequest?: (id: number) => void;
  onDelta?: (delta: Delta) => void;
  onRetry?: (retry: Retry) => void;
}

/** A cancelled request is an answer too: it stops with "cancelled", and holds the text so far. */
export interface Answer {
  blocks: Block[];
  stop: StopReason;
  native: Reply["native"];
}

function usageOf(reply: Reply, bytes: number, density: number): Usage | undefined {
  if (!reply.began) return undefined;
  const output = Math.round(messageBytes({ role: "assistant", id: -1, blocks: reply.blocks }) * density);
  if (!reply.usage || promptTokens(reply.usage) === 0) {
    return { plain: Math.round(bytes * density), read: 0, write: 0, longWrite: 0, output, detail: "estimate" };
  }
  // The output count comes last, so a stream that broke off has only its text to go by.
  return reply.stop ? reply.usage : { ...reply.usage, output: Math.max(reply.usage.output, output) };
}

/** Sends a conversation's requests, and logs every attempt with what it cost. */
export class Sender {
  constructor(
    private readonly conversation: Conversation,
    readonly directory: Directory,
  ) {}

  outlook(): Outlook {
    return outlookOf(this.conversation, this.directory.describe(this.conversation.setup), Date.now());
  }

  /** Throws a ProviderError once retrying cannot help. */
  async send(spec: RequestSpec, options: SendOptions): Promise<Answer> {
    const { model } = spec.outlook;
    const connection = await this.directory.connect(model.provider);
    for (let attempt = 1; !options.signal.aborted; attempt++) {
      const result = await this.attempt(spec, connection, options);
      if (!(result instanceof ProviderError)) return result;
      const field = refusedField(result, model, this.conversation.state.trail.droppedFields(model.provider));
      if (field) {
        this.conversation.append({ type: "dropped", provider: model.provider, field });
        continue;
      }
      const delayMs = options.once ? undefined : retryDelayMs(result, attempt);
      if (delayMs === undefined) throw result;
      const waited = pause(delayMs, options.signal);
      options.onRetry?.({ attempt: attempt + 1, attempts: MAX_ATTEMPTS, delayMs, error: result });
      await waited;
    }
    return { blocks: [], stop: "cancelled", native: undefined };
  }

  private async attempt(
    spec: RequestSpec,
    connection: Connection,
    options: SendOptions,
  ): Promise<Answer | ProviderError> {
    const { signal, onDelta = (): void => undefined } = options;
    const { wire: request, record } = buildRequest(this.conversation, spec);
    const { id } = this.conversation.append(record);
    options.onRequest?.(id);
    const reply: Reply = { blocks: [], began: false };
    let error: ProviderError | undefined;
    try {
      const wire = await WIRES[connection.endpoint.dialect]();
      // SDKs leave a listener on the signal, and one turn may make hundreds of requests.
      await wire.exchange({ request, connection, reply, signal: AbortSignal.any([signal]), onDelta });
      if (!reply.stop) throw new ProviderError("network", "(The stream ended before the reply did.)");
    } catch (thrown) {
      if (!signal.aborted) error = toProviderError(thrown, connection.key);
    }
    const stop = reply.stop ?? "cancelled";
    const usage = usageOf(reply, record.bytes, spec.outlook.density);
    const rates = usage && ratesFor(request.model, promptTokens(usage));
    this.conversation.append({
      type: "response",
      request: id,
      outcome: error ? "failed" : stop === "cancelled" ? "cancelled" : "ok",
      usage,
      rates,
      usd: rates && costOf(usage, rates),
      responseId: reply.id,
      diagnosis: reply.diagnosis,
      error: error?.message,
    });
    return error ?? { blocks: settleBlocks(reply.blocks, stop, request.messages, id), stop, native: reply.native };
  }
}
