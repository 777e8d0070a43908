// Getting a summary: a fork if the gate allows, then one standalone try. Only a bad reply or a rejected request moves
// the chain on. A passing fault is thrown with the history intact, and cancelling ends it.
import type { Forecast } from "../cache/forecast.ts";
import { messageBytes, transcriptBytes } from "../cache/size.ts";
import { callsIn, textIn, type Replay } from "../log/content.ts";
import type { Message } from "../log/message.ts";
import type { NewRecord } from "../log/records.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Model } from "../providers/model.ts";
import type { RequestSpec } from "../request/build.ts";
import type { ModelAnswer, Sender, SendOptions } from "../request/sender.ts";
import { sum } from "../util/collections.ts";
import { checkGate, type Gate } from "./gate.ts";
import { forkInstruction, ROLLOVER_MARKER, serverInstructions } from "./prompts.ts";
import { summaryReserve } from "./settings.ts";
import { standaloneForecast, transcriptChunks } from "./standalone.ts";

export interface SummaryJob {
  forecast: Forecast;
  summaryModel: Model;
  tailTokens: number;
  /** "idle": a fork or nothing. "full": there is no room to go on, so a fresh window is the last resort. */
  occasion: "idle" | "routine" | "full";
  focus?: string;
}

export type ChainResult =
  | { type: "written"; summary: NewRecord<"summary"> }
  | { type: "failed"; reason: string }
  | { type: "nothing" | "cancelled" };

export class SummaryChain {
  private readonly requests: number[] = [];
  private readonly gate: Gate;
  private readonly story: string[];

  constructor(
    private readonly sender: Sender,
    private readonly job: SummaryJob,
    private readonly options: SendOptions,
  ) {
    this.gate = checkGate(job.forecast, job.summaryModel);
    this.story = [this.gate.reason];
  }

  async run(): Promise<ChainResult> {
    const { forecast, occasion, tailTokens } = this.job;
    const cut = cutFor(forecast, tailTokens);
    if (!holdsWork(forecast.prompt.messages.slice(0, endOfLastRequest(forecast)))) return { type: "nothing" };
    const routes = [
      ...(this.gate.failed ? [] : ([forecast.prompt.head.serverCompaction ? "server" : "fork"] as const)),
      ...(occasion === "idle" ? [] : (["standalone"] as const)),
    ];
    for (const route of routes) {
      // The provider's summary stands for exactly the messages that it was sent.
      const replaced = route === "server" ? endOfLastRequest(forecast) : cut;
      const attempt = await (route === "standalone" ? this.standalone(replaced) : this.fork(route, replaced));
      if (this.options.signal.aborted) return { type: "cancelled" };
      if (!("flaw" in attempt)) return this.written(route, attempt, replaced);
      this.story.push(`The ${route === "fork" ? "forked" : route} summary ${attempt.flaw}.`);
    }
    if (occasion === "full") return this.written("fresh", { text: ROLLOVER_MARKER }, cut);
    return { type: "failed", reason: this.story.join(" ") };
  }

  private fork(kind: "fork" | "server", cut: number): Promise<Attempt> {
    const { forecast, focus } = this.job;
    const ask = (kind === "fork" ? forkInstruction : serverInstructions)(focus, summaryReserve(forecast.model.window));
    return this.attempt({ kind, forecast, ask }, cut);
  }

  private async standalone(cut: number): Promise<Attempt> {
    const { forecast, summaryModel, focus } = this.job;
    let attempt: Attempt = { text: "" };
    for (const chunk of transcriptChunks(forecast.prompt.messages.slice(0, cut), summaryModel, forecast.density)) {
      if ("flaw" in attempt) break;
      const part = { chunk, summarySoFar: attempt.text, focus };
      attempt = await this.attempt(
        { kind: "standalone", forecast: standaloneForecast(forecast, summaryModel, part) },
        cut,
      );
    }
    return attempt;
  }

  private async attempt(spec: RequestSpec, cut: number): Promise<Attempt> {
    const options = {
      ...this.options,
      once: this.job.occasion === "idle",
      onRequest: (id: number): unknown => this.requests.push(id),
    };
    try {
      const answer = await this.sender.send(spec, options);
      return verifySummary(answer, sum(this.job.forecast.prompt.messages.slice(0, cut), messageBytes));
    } catch (error) {
      if (error instanceof ProviderError && error.aboutContent) return { flaw: `was rejected ${error.detail}` };
      throw error;
    }
  }

  private written(route: NewRecord<"summary">["route"], written: Written, cut: number): ChainResult {
    const { forecast, occasion } = this.job;
    const summary: NewRecord<"summary"> = {
      type: "summary",
      through: forecast.prompt.messages[cut - 1]?.id ?? 0,
      ...written,
      route,
      reason: this.story.join(" "),
      held: occasion === "idle",
      requests: this.requests,
      predicted: this.gate.predicted,
    };
    return { type: "written", summary };
  }
}

/** A longer tail would leave a small conversation hardly smaller. */
const MAX_TAIL_SHARE = 0.15;

/** The end of the last request, or where that is unknown, the start of the last reply. */
function endOfLastRequest({ prompt: { messages }, parent, change }: Forecast): number {
  if (parent && !change) return parent.request.fingerprint.messages.size;
  return Math.max(
    0,
    messages.findLastIndex(({ role }) => role === "assistant"),
  );
}

/**
 * How many leading messages a summary replaces, leaving up to `tailTokens` before the last request's end. A call and its
 * results always stay on one side.
 */
function cutFor(forecast: Forecast, tailTokens: number): number {
  const { messages } = forecast.prompt;
  let room = Math.min(tailTokens, forecast.tokens * MAX_TAIL_SHARE) / forecast.density;
  let cut = endOfLastRequest(forecast);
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
const holdsWork = (messages: readonly Message[]): boolean =>
  messages.some((message) => message.role === "assistant" || (message.role === "user" && message.source === "user"));

export interface Written {
  text: string;
  native?: Replay;
}

/** A summary, or why the attempt is discarded. */
export type Attempt = Written | { flaw: string };

function verifySummary({ blocks, stop, native }: ModelAnswer, replacedBytes: number): Attempt {
  if (native)
    return native.text || native.item.encrypted_content
      ? { text: native.text, native: native.item }
      : { flaw: "was empty" };
  if (callsIn(blocks).length > 0) return { flaw: "called a tool" };
  if (stop === "refusal") return { flaw: "was refused" };
  if (stop === "length") return { flaw: "was cut off" };
  const reply = textIn(blocks);
  const [start, end] = [reply.indexOf("<summary>"), reply.lastIndexOf("</summary>")];
  if (reply && (start < 0 || end < start)) return { flaw: "had no closed <summary>" };
  const text = reply.slice(start + "<summary>".length, end).trim();
  if (!text) return { flaw: "was empty" };
  return Buffer.byteLength(text) < replacedBytes ? { text } : { flaw: "was no smaller than what it replaces" };
}
