import type { Rates, Tier, Usage } from "../log/billing.ts";
import type { Model } from "../providers/model.ts";

export const PARTS = ["read", "longWrite", "write", "plain", "output"] as const;
export type Part = (typeof PARTS)[number];

/** The rates for a prompt of this size. A price step applies to the whole request, reads and writes included. */
export function ratesFor({ prices, step }: Model, promptTokens: number): Rates | undefined {
  const listed = step && promptTokens > step.above ? step.prices : prices;
  if (!listed) return undefined;
  const write = listed.write ?? listed.plain;
  return { ...listed, write, longWrite: listed.longWrite ?? write };
}

export const dollars = (tokens: number, ratePerMillion: number): number => (tokens * ratePerMillion) / 1e6;

export const costOf = (tokens: Partial<Pick<Usage, Part>>, rates: Rates): number =>
  PARTS.reduce((usd, part) => usd + dollars(tokens[part] ?? 0, rates[part]), 0);

/** What a token that is not read from the cache costs. */
export function uncachedRate(rates: Rates, tier: Tier | undefined): number {
  if (!tier) return rates.plain;
  return tier === "long" ? rates.longWrite : rates.write;
}

/** Stands in where only the comparison of two routes matters: a cached token is a tenth of an uncached one. */
export const NOMINAL_RATES: Rates = { plain: 1, read: 0.1, write: 1, longWrite: 1, output: 5 };
