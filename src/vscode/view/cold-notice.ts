import { coldUsd, type Outlook } from "../../cache/outlook.ts";
import { hasExpired } from "../../cache/warmth.ts";
import { checkpointFor } from "../../compaction/checkpoint.ts";
import { decidePrune } from "../../compaction/prune-policy.ts";
import type { CompactionSettings } from "../../compaction/settings.ts";
import type { Facts } from "../../conversation/facts.ts";
import { formatTokens, formatUsd } from "../../conversation/format.ts";
import type { ChatStatus } from "./chat-protocol.ts";

/** What the policy will do on a cold cache, and the size that it leaves. */
function reduction(outlook: Outlook, facts: Facts, settings: CompactionSettings): [string, number] | undefined {
  if (facts.pendingSummary?.held && !hasExpired(outlook.warmth)) return undefined;
  if (facts.pendingSummary) return ["the summary", checkpointFor(facts, facts.pendingSummary, outlook).tokensAfter];
  const plan = facts.compactionUndone ? undefined : decidePrune({ outlook, settings, pinned: facts.pinned })?.plan;
  return plan && ["the history less old output", outlook.tokens - plan.tokensFreed];
}

/** What the next message will cost, once the cache has run out. */
export function coldNoticeOf(outlook: Outlook, facts: Facts, settings: CompactionSettings): ChatStatus["cold"] {
  if (!outlook.warmth || outlook.warmth.spent < 1) return undefined;
  const priced = (tokens: number): string => {
    const usd = coldUsd({ ...outlook, tokens });
    return `${formatTokens(tokens)} tokens${usd === undefined ? "" : `, about ${formatUsd(usd)}`}`;
  };
  const reduced = reduction(outlook, facts, settings);
  const [what, tokens] = reduced ?? ["the whole history", outlook.tokens];
  const cold = outlook.warmth.lifetime.assumed ? "probably cold" : "cold";
  return {
    text: `The cache is ${cold}. Your next message sends ${what}: ${priced(tokens)}.`,
    fullContext: reduced && !(facts.pendingSummary && !facts.pendingSummary.held) ? priced(outlook.tokens) : undefined,
  };
}
