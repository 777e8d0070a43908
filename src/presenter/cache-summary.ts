import type { Forecast } from "../cache/forecast.ts";
import type { Entry } from "../cache/ledger.ts";
import { receiptsOf, type Receipt } from "../cache/receipts.ts";
import { contextParts, type ContextParts } from "../cache/size.ts";
import { totalsOf, type Totals } from "../cache/totals.ts";
import { paceOf, workingSize } from "../compaction/working-size.ts";
import type { Retention } from "../log/prompt-head.ts";
import { retentionsIn, runsIn } from "../spending/account.ts";
import { billsByRetention, COMPARED_RETENTIONS } from "../spending/replay.ts";
import { sum } from "../util/collections.ts";
import { formatUsd } from "../util/format.ts";
import { headlineOf, type Headline } from "./headline.ts";
import type { Presenter } from "./presenter.ts";
import { about, coldNoticeOf } from "./quotes.ts";

export interface Meter {
  parts: ContextParts;
  tokens: number;
  window: number;
  /** Undefined: automatic compaction is off. */
  compactsFrom: number | undefined;
}

export interface CacheSummary {
  banner: string;
  /** Of its conversation, where there are several. */
  title: string | undefined;
  headline: Headline;
  advice: string | undefined;
  totals: Totals;
  /** Estimates of the whole bill. */
  otherRetentions: { retention: Retention; usd: number }[];
  receipts: Receipt[];
  meter: Meter | undefined;
}

/** The entries replace those from index `from` on. */
export interface CacheMessage {
  from: number;
  entries: Entry[];
  summary: CacheSummary;
}

/** The answer to "what should I do now?". */
function adviceOf({ session, ledger }: Presenter, forecast: Forecast, headline: Headline): string {
  if (!forecast.tier) return "Caching is switched off in simmer.cache.retention, so every request is paid in full.";
  if (headline.hitRate === undefined)
    return 'This provider has reported no cache use. "Simmer: Check cache" can tell why.';
  const cold = coldNoticeOf(session, forecast);
  if (cold) return cold.text;
  const recent = ledger.entries.filter(({ kind }) => kind === "chat").slice(-3);
  if (recent.filter(({ label }) => label === "miss").length > 1)
    return 'The cache keeps missing. "Simmer: Check cache" can tell why.';
  const { usd, tokens, cachedTokens } = session.quote();
  const price = usd === undefined ? "" : ` The next request's input costs ${about(usd)}.`;
  const rebuilds = forecast.change && cachedTokens < tokens / 2;
  return `${rebuilds ? "The next request rebuilds the cache." : "Nothing to do."}${price}`;
}

/** Only those that would have made a difference. */
function otherRetentions({ ledger, session, services }: Presenter, spentUsd: number): CacheSummary["otherRetentions"] {
  const runs = runsIn(ledger, retentionsIn(session.log.records));
  const bills = billsByRetention(runs, {
    models: services.models,
    settings: services.settings(),
    stillAway: session.stillAway,
    now: Date.now(),
  });
  const restUsd = spentUsd - sum(runs, ({ usd }) => usd);
  return COMPARED_RETENTIONS.map((retention) => ({ retention, usd: bills[retention] + restUsd })).filter(
    ({ usd }) => formatUsd(usd) !== formatUsd(spentUsd),
  );
}

export function cacheSummaryOf(presenter: Presenter, banner: string, title?: string): CacheSummary {
  const { ledger, session, services } = presenter;
  const [conversation, forecast] = [session.log, session.forecast()];
  const headline = headlineOf(ledger, forecast);
  const current = services.settings();
  const settings = conversation.state.compactions.undone
    ? { ...current, "compaction.trigger": "limit" as const }
    : current;
  return {
    banner,
    title,
    headline,
    advice: forecast && headline.requests > 0 ? adviceOf(presenter, forecast, headline) : undefined,
    totals: totalsOf(ledger.entries),
    otherRetentions: otherRetentions(presenter, headline.spentUsd ?? 0),
    receipts: receiptsOf(
      conversation.records.filter(({ id }) => id > conversation.inheritedThrough),
      ledger,
    ),
    meter: forecast && {
      parts: contextParts(forecast),
      tokens: forecast.tokens,
      window: forecast.model.window,
      compactsFrom: workingSize(paceOf(forecast), settings),
    },
  };
}
