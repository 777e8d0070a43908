import { coldUsd, type Forecast } from "../cache/forecast.ts";
import { hasExpired } from "../cache/lifetime.ts";
import { checkpointFor } from "../compaction/checkpoint.ts";
import { decidePrune } from "../compaction/pruning.ts";
import type { CompactionSettings } from "../compaction/settings.ts";
import type { Facts } from "../log/state.ts";
import { formatTokens, formatUsd } from "../util/format.ts";
import type { ChatStatus } from "./chat-protocol.ts";

/** What the policy will do on a cold cache, and the size that it leaves. */
function reduction(forecast: Forecast, facts: Facts, settings: CompactionSettings): [string, number] | undefined {
  if (facts.pendingSummary?.held && !hasExpired(forecast.warmth)) return undefined;
  if (facts.pendingSummary) return ["the summary", checkpointFor(facts, facts.pendingSummary, forecast).tokensAfter];
  const plan = facts.compactionUndone ? undefined : decidePrune({ forecast, settings, pinned: facts.pinned })?.plan;
  return plan && ["the history less old output", forecast.tokens - plan.tokensFreed];
}

/** What the next message will cost, once the cache has run out. */
export function coldNoticeOf(forecast: Forecast, facts: Facts, settings: CompactionSettings): ChatStatus["cold"] {
  if (!forecast.warmth || forecast.warmth.spent < 1) return undefined;
  const priced = (tokens: number): string => {
    const usd = coldUsd({ ...forecast, tokens });
    return `${formatTokens(tokens)} tokens${usd === undefined ? "" : `, about ${formatUsd(usd)}`}`;
  };
  const reduced = reduction(forecast, facts, settings);
  const [what, tokens] = reduced ?? ["the whole history", forecast.tokens];
  const cold = forecast.warmth.lifetime.assumed ? "probably cold" : "cold";
  return {
    text: `The cache is ${cold}. Your next message sends ${what}: ${priced(tokens)}.`,
    fullContext: reduced && !(facts.pendingSummary && !facts.pendingSummary.held) ? priced(forecast.tokens) : undefined,
  };
}
