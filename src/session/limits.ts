// Stops a turn that runs away, in money or in circles, and asks the user whether to go on.
import type { Call } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { formatUsd } from "../util/format.ts";
import type { RecordOf } from "../log/records.ts";
import { opening } from "../util/text.ts";
import type { Host } from "./host.ts";

const MAX_SAME_FAILURE = 4;

export class Limits {
  private turnStartUsd = 0;
  private readonly failures = new Map<string, { count: number; description: string }>();
  private asking: Promise<boolean> | undefined;

  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
  ) {}

  get capUsd(): number | undefined {
    const { capUsd } = this.conversation.state.facts;
    const cap = capUsd === undefined ? this.host.settings()["spending.capUsd"] : capUsd;
    return cap !== null && cap > 0 ? cap : undefined;
  }

  get capReached(): boolean {
    return this.conversation.spentUsd >= (this.capUsd ?? Infinity);
  }

  reset(): void {
    this.turnStartUsd = this.conversation.spentUsd;
    this.failures.clear();
  }

  observe(call: Call, { isError, text, changes }: RecordOf<"result">): void {
    // A test that fails again after a change is work, not a loop.
    if (changes?.length) this.failures.clear();
    if (!isError) return;
    const key = `${call.name} ${call.args}`;
    const count = (this.failures.get(key)?.count ?? 0) + 1;
    this.failures.set(key, {
      count,
      description: `${call.name} has failed ${count} times in the same way: ${opening(text, 200)}`,
    });
  }

  /** Subagents share their parent's guard, and so one question. */
  mayContinue(signal: AbortSignal): Promise<boolean> {
    return (this.asking ??= this.ask(signal).finally(() => (this.asking = undefined)));
  }

  private async ask(signal: AbortSignal): Promise<boolean> {
    const { conversation, host, capReached, capUsd = 0 } = this;
    const raisedCap = conversation.spentUsd + capUsd;
    const detail = capReached
      ? `This conversation has reached its cap of ${formatUsd(capUsd)}. Continuing raises the cap to ${formatUsd(raisedCap)}.`
      : this.runaway();
    if (!detail) return true;
    const { allowed } = await host.approve({ kind: "continue", title: "Keep going?", detail }, signal);
    if (!allowed) {
      conversation.append({ type: "notice", level: "info", text: `Paused. ${detail}` });
      return false;
    }
    if (capReached) conversation.append({ type: "cap", usd: raisedCap });
    this.reset();
    return true;
  }

  private runaway(): string | undefined {
    const turnUsd = this.conversation.spentUsd - this.turnStartUsd;
    const limitUsd = this.host.settings()["spending.askAfterTurnUsd"];
    if (limitUsd > 0 && turnUsd >= limitUsd) return `This turn has cost ${formatUsd(turnUsd)}.`;
    return [...this.failures.values()].find(({ count }) => count >= MAX_SAME_FAILURE)?.description;
  }
}
