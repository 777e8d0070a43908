// Quoted prices, in words.
import type { Forecast } from "../cache/forecast.ts";
import type { Choice } from "../session/prompt-head.ts";
import type { Quote } from "../session/quote.ts";
import type { Session } from "../session/session.ts";
import { formatPercent, formatTokens, formatUsd } from "../util/format.ts";
import { WAY_COUNT } from "../util/limits.ts";
import type { ChatStatus } from "./chat-protocol.ts";

const SENT: Record<Quote["sends"], string> = {
  everything: "sends the whole history",
  summary: "sends the summary",
  pruned: "sends the history without old tool output",
  compacted: "does not fit the window, so Simmer compacts it first",
};

export const about = (usd: number): string => formatUsd(usd).replace(/^\$/, "about $").replace("<", "under ");

const priced = ({ tokens, usd }: Quote): string =>
  `${formatTokens(tokens)} tokens${usd === undefined ? "" : `, ${about(usd)}`}`;

/** What the next request will cost, once the cache has run out. */
export function coldNoticeOf(session: Session, { warmth }: Forecast): ChatStatus["cold"] {
  if (!warmth || warmth.spent < 1) return undefined;
  const [usual, full] = [session.quote({ keepsFullContext: false }), session.quote({ keepsFullContext: true })];
  const { activity, keepsFullContext } = session.status();
  const chosen = keepsFullContext ? full : usual;
  const next = activity ? "The next step" : "Your next message";
  return {
    text: `The cache is ${warmth.lifetime.assumed ? "probably cold" : "cold"}. ${next} ${SENT[chosen.sends]}: ${priced(chosen)}.`,
    fullContext: usual.sends !== "everything" && full.sends === "everything" ? priced(full) : undefined,
    keepsFullContext,
  };
}

/** What a change of model, effort, tools or settings does to the next request. */
export function switchNotice(session: Session, choice: Choice): string {
  const [changed, { usd }] = [session.quote({ choice }), session.quote()];
  const cached = changed.cachedTokens > changed.tokens / 2 ? " Most of it stays in the cache." : "";
  const unknown = changed.usd === undefined ? " Its price is unknown." : "";
  const otherwise = usd === undefined ? "" : ` Without the change its input costs ${about(usd)}.`;
  return `The next request ${SENT[changed.sends]}: ${priced(changed)}.${cached}${unknown}${otherwise}`;
}

/** What it costs to start each possible number of ways. */
export function waysPrices(session: Session, before: number | undefined): string[] {
  const counts = [WAY_COUNT.least, WAY_COUNT.most];
  if (!session.forecast()?.parent) return counts.map(() => "Each way starts with an empty context.");
  const quote = session.quote({ before });
  const { tokens, cachedTokens, usd } = quote;
  const start =
    cachedTokens > tokens / 2
      ? `Each way reads ${formatPercent(cachedTokens / tokens)} of its ${formatTokens(tokens)} tokens from the cache.`
      : `The cache does not hold this, so each way ${SENT[quote.sends]}: ${formatTokens(tokens)} tokens.`;
  return counts.map((count) =>
    usd === undefined
      ? `${start} The price is unknown.`
      : `${start} Starting ${count} costs ${about(count * usd)}. Their work comes on top.`,
  );
}
