import { PARTS, type Part, type Rates, type Tier, type Usage } from "../log/billing.ts";
import type { Model } from "../providers/model.ts";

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

/** For a model without prices: about a mid-priced one's. Spending limits count at these, and policies compare at them. */
export const NOMINAL_RATES: Rates = { plain: 3, read: 0.3, write: 3, longWrite: 3, output: 15 };
