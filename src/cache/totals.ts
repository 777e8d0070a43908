import { promptTokens, type Rates, type Tier, type Usage } from "../log/billing.ts";
import type { RecordOf } from "../log/records.ts";
import { sum } from "../util/collections.ts";
import { IDLE_WORK_AT, keepAlivesWorthSending } from "./idle-odds.ts";
import type { Entry, Ledger } from "./ledger.ts";
import { costOf, dollars, uncachedRate } from "./prices.ts";

const LIFETIME_MS: Record<Tier, number> = { short: 5 * 60_000, long: 60 * 60_000 };

export interface Totals {
  spentUsd: number;
  /** Requests whose price is unknown, or whose tokens are estimated. */
  unpriced: number;
  estimated: number;
  savedUsd: number;
  misses: number;
  missUsd: number;
  recomputed: number;
  /** Misses as other tools count them, rebuilds and large new content included. */
  naive: { misses: number; tokens: number };
  otherRetention: { retention: Tier; usd: number } | undefined;
}

function naiveTokens({ kind, usage }: Entry): number {
  if (kind !== "chat" || usage?.detail !== "cache") return 0;
  const uncached = promptTokens(usage) - usage.read;
  return uncached >= 2000 && uncached >= 0.05 * promptTokens(usage) ? uncached : 0;
}

/** What one main-loop request would have cost at another tier, with the keep-alives that the short one sends. */
function repriced(request: RecordOf<"request">, pauseMs: number, usage: Usage, rates: Rates, tier: Tier): number {
  const lifetimeMs = LIFETIME_MS[tier];
  const intervalMs = lifetimeMs * IDLE_WORK_AT;
  const keepAlives = Math.min(
    Math.floor(pauseMs / intervalMs),
    tier === "short" ? keepAlivesWorthSending(rates, lifetimeMs) : 0,
  );
  const reusable =
    request.lineage.type === "extends" ? Math.min(request.reusableTokens, promptTokens(usage)) : usage.read;
  const read = pauseMs < keepAlives * intervalMs + lifetimeMs ? reusable : 0;
  const written = dollars(promptTokens(usage) - read, uncachedRate(rates, tier));
  return written + costOf({ read: read + keepAlives * reusable, output: usage.output }, rates);
}

/** Only for models with a 5-minute and a 1-hour tier. The same requests are assumed, at the same times. */
function otherRetention({ entries, requests }: Ledger): Totals["otherRetention"] {
  const last = entries.findLast(({ kind, rates }) => kind === "chat" && rates);
  const cache = last && requests.get(last.id)?.cache;
  if (!cache || cache.lifetime.ms !== LIFETIME_MS[cache.tier] || last.rates?.longWrite === last.rates?.write)
    return undefined;
  const retention = cache.tier === "long" ? "short" : "long";
  const usd = sum(entries, ({ id, kind, usage, rates, usd = 0 }) => {
    const request = requests.get(id);
    if (kind === "keepAlive") return 0;
    if (kind !== "chat" || !request || !usage || !rates) return usd;
    return repriced(request, request.at - (requests.get(request.parent ?? -1) ?? request).at, usage, rates, retention);
  });
  return { retention, usd };
}

export function totalsOf(ledger: Ledger): Totals {
  const { entries } = ledger;
  const misses = entries.filter(({ label }) => label === "miss");
  const spentUsd = sum(entries, ({ usd }) => usd ?? 0);
  // Without caching there would be no keep-alives to pay for.
  const uncachedUsd = sum(entries, ({ kind, usage, rates }) =>
    usage && rates && kind !== "keepAlive" ? costOf({ plain: promptTokens(usage), output: usage.output }, rates) : 0,
  );
  return {
    spentUsd,
    unpriced: entries.filter(({ usage, rates }) => usage && !rates).length,
    estimated: entries.filter(({ usage }) => usage?.detail === "estimate").length,
    savedUsd: uncachedUsd - spentUsd,
    misses: misses.length,
    missUsd: sum(misses, ({ missUsd }) => missUsd ?? 0),
    recomputed: sum(misses, ({ recomputed }) => recomputed),
    naive: { misses: entries.filter(naiveTokens).length, tokens: sum(entries, naiveTokens) },
    otherRetention: otherRetention(ledger),
  };
}
