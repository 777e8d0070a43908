// Getting a summary: a fork if the gate allows, then one standalone try. Only a bad reply or a rejected request moves
// the chain on. A passing fault is thrown with the history intact, and cancelling ends it.
import type { Outlook } from "../cache/outlook.ts";
import { messageBytes, sum } from "../cache/size.ts";
import type { Draft } from "../conversation/records.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Model } from "../providers/model.ts";
import type { RequestSpec } from "../request/build.ts";
import type { Sender, SendOptions } from "../request/sender.ts";
import { cutFor, endOfLastRequest, holdsWork } from "./boundary.ts";
import { checkGate, type Gate } from "./gate.ts";
import { summaryReserve } from "./limits.ts";
import { forkInstruction, ROLLOVER_MARKER, serverInstructions } from "./prompts.ts";
import { standaloneOutlook, transcriptChunks } from "./standalone.ts";
import { verifySummary, type Attempt, type Written } from "./verify.ts";

export interface SummaryJob {
  outlook: Outlook;
  summaryModel: Model;
  tailTokens: number;
  /** "idle": a fork or nothing. "full": there is no room to go on, so a fresh window is the last resort. */
  occasion: "idle" | "routine" | "full";
  focus?: string;
}

export type ChainResult =
  | { type: "written"; summary: Draft<"summary"> }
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
    this.gate = checkGate(job.outlook, job.summaryModel);
    this.story = [this.gate.reason];
  }

  async run(): Promise<ChainResult> {
    const { outlook, occasion, tailTokens } = this.job;
    const cut = cutFor(outlook, tailTokens);
    if (!holdsWork(outlook.prompt.messages.slice(0, endOfLastRequest(outlook)))) return { type: "nothing" };
    const routes = [
      ...(this.gate.failed ? [] : ([outlook.prompt.setup.serverCompaction ? "server" : "fork"] as const)),
      ...(occasion === "idle" ? [] : (["standalone"] as const)),
    ];
    for (const route of routes) {
      // The provider's summary stands for exactly the messages that it was sent.
      const replaced = route === "server" ? endOfLastRequest(outlook) : cut;
      const attempt = await (route === "standalone" ? this.standalone(replaced) : this.fork(route, replaced));
      if (this.options.signal.aborted) return { type: "cancelled" };
      if (!("flaw" in attempt)) return this.written(route, attempt, replaced);
      this.story.push(`The ${route === "fork" ? "forked" : route} summary ${attempt.flaw}.`);
    }
    if (occasion === "full") return this.written("fresh", { text: ROLLOVER_MARKER }, cut);
    return { type: "failed", reason: this.story.join(" ") };
  }

  private fork(kind: "fork" | "server", cut: number): Promise<Attempt> {
    const { outlook, focus } = this.job;
    const ask = (kind === "fork" ? forkInstruction : serverInstructions)(focus, summaryReserve(outlook.model.window));
    return this.attempt({ kind, outlook, ask }, cut);
  }

  private async standalone(cut: number): Promise<Attempt> {
    const { outlook, summaryModel, focus } = this.job;
    let attempt: Attempt = { text: "" };
    for (const chunk of transcriptChunks(outlook.prompt.messages.slice(0, cut), summaryModel, outlook.density)) {
      if ("flaw" in attempt) break;
      const part = { chunk, summarySoFar: attempt.text, focus };
      attempt = await this.attempt(
        { kind: "standalone", outlook: standaloneOutlook(outlook, summaryModel, part) },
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
      return verifySummary(answer, sum(this.job.outlook.prompt.messages.slice(0, cut), messageBytes));
    } catch (error) {
      if (error instanceof ProviderError && error.aboutContent) return { flaw: `was rejected ${error.detail}` };
      throw error;
    }
  }

  private written(route: Draft<"summary">["route"], written: Written, cut: number): ChainResult {
    const { outlook, occasion } = this.job;
    const summary: Draft<"summary"> = {
      type: "summary",
      through: outlook.prompt.messages[cut - 1]?.id ?? 0,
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
