// Stops a turn that runs away, in money or in circles, and asks the user whether to go on.
import { costOf, NOMINAL_RATES } from "../cache/prices.ts";
import type { Conversation } from "../log/conversation.ts";
import type { ModelName } from "../providers/registry.ts";
import { formatUsd } from "../util/format.ts";
import { digest, opening } from "../util/text.ts";
import type { Host } from "./host.ts";
import type { FinishedCall } from "./tool-runner.ts";

const MAX_SAME_FAILURE = 4;
const MAX_SAME_RESULT = 12;
/** A call that takes this long is waiting for something, which is no circle. */
const WAITING_MS = 5000;

const NOMINAL_PRICE = `a nominal $${NOMINAL_RATES.plain} in, $${NOMINAL_RATES.read.toFixed(2)} cached and $${NOMINAL_RATES.output} out per million tokens`;

/** Subagents share their parent's, and so one question. */
export class Limits {
  private turnStartUsd = 0;
  private readonly repeats = new Map<string, number>();
  private circle: string | undefined;
  private readonly toldNominal = new Set<string>();
  private asking: Promise<boolean> | undefined;

  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
  ) {}

  /** What is spent, with tokens that have no price at the nominal one: no choice of model can switch a limit off. */
  get countedUsd(): number {
    return this.conversation.spentUsd + costOf(this.conversation.unpriced, NOMINAL_RATES);
  }

  get capUsd(): number | undefined {
    const { capUsd } = this.conversation.state.choices;
    const cap = capUsd === undefined ? this.host.services.settings()["spending.capUsd"] : capUsd;
    return cap !== null && cap > 0 ? cap : undefined;
  }

  private get capReached(): boolean {
    return this.countedUsd >= (this.capUsd ?? Infinity);
  }

  reset(): void {
    this.turnStartUsd = this.countedUsd;
    this.forgetRepeats();
  }

  observe({ call, result, changedFiles, tookMs }: FinishedCall): void {
    // A test that fails again after a change is work, not a loop.
    if (changedFiles) this.forgetRepeats();
    if (result.skipped || (!result.isError && tookMs >= WAITING_MS)) return;
    const key = digest(`${call.name} ${call.args} ${result.isError || result.text}`);
    const count = (this.repeats.get(key) ?? 0) + 1;
    this.repeats.set(key, count);
    if (count < (result.isError ? MAX_SAME_FAILURE : MAX_SAME_RESULT)) return;
    this.circle = result.isError
      ? `${call.name} has failed ${count} times in the same way: ${opening(result.text, 200)}`
      : `${call.name} has been called ${count} times with the same result: ${opening(call.args, 200)}`;
  }

  /** Call it before each request that the user waits for. */
  mayContinue(model: ModelName, signal: AbortSignal): Promise<boolean> {
    this.tellOfNominalPrice(model);
    return (this.asking ??= this.ask(signal).finally(() => (this.asking = undefined)));
  }

  private forgetRepeats(): void {
    this.repeats.clear();
    this.circle = undefined;
  }

  private get turnLimitUsd(): number {
    return this.host.services.settings()["spending.askAfterTurnUsd"] || Infinity;
  }

  private tellOfNominalPrice(name: ModelName): void {
    const { conversation, toldNominal } = this;
    const isLimited = this.capUsd !== undefined || this.turnLimitUsd < Infinity;
    if (!isLimited || toldNominal.has(name.model) || this.host.services.models.describe(name).prices) return;
    toldNominal.add(name.model);
    const text = `Simmer has no prices for ${name.model}, so the spending limits count it at ${NOMINAL_PRICE}. simmer.models can give the real ones.`;
    if (!conversation.records.some((record) => record.type === "notice" && record.text === text))
      conversation.append({ type: "notice", level: "info", text });
  }

  private async ask(signal: AbortSignal): Promise<boolean> {
    const { conversation, capReached, capUsd = 0 } = this;
    const raisedCap = this.countedUsd + capUsd;
    const detail = capReached
      ? `This conversation has reached its cap of ${formatUsd(capUsd)}${this.basis}. Continuing raises the cap to ${formatUsd(raisedCap)}.`
      : this.runaway();
    if (!detail) return true;
    const outdated = new AbortController();
    const stopListening = conversation.onRecord(({ type }) => {
      if (type === "cap") outdated.abort();
    });
    const question = { kind: "continue", title: "Keep going?", detail } as const;
    const { allowed } = await this.host.user
      .approve(question, AbortSignal.any([signal, outdated.signal]))
      .finally(stopListening);
    // A cap that the user set while the question was open stands, and may call for a question of its own.
    const capChanged = outdated.signal.aborted || (this.capUsd ?? 0) !== capUsd;
    if (allowed) this.reset();
    if (allowed && capReached && !capChanged) conversation.append({ type: "cap", usd: raisedCap });
    if (capChanged && (allowed || outdated.signal.aborted) && !signal.aborted) return this.ask(signal);
    if (!allowed) conversation.append({ type: "notice", level: "info", text: `Paused. ${detail}` });
    return allowed;
  }

  private get basis(): string {
    return this.countedUsd > this.conversation.spentUsd ? `, with unpriced tokens at ${NOMINAL_PRICE}` : "";
  }

  private runaway(): string | undefined {
    const turnUsd = this.countedUsd - this.turnStartUsd;
    if (turnUsd >= this.turnLimitUsd) return `This turn has cost ${formatUsd(turnUsd)}${this.basis}.`;
    return this.circle;
  }
}
