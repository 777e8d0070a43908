// When an idle user comes back. Pauses in published agent traces have a median near 90 s and a power-law tail.
import type { Rates } from "../log/billing.ts";

const TYPICAL_PAUSE_MS = 90_000;
const TAIL_EXPONENT = 0.8;
/** Every conversation has a last message. */
const NEVER_RETURNS = 0.05;

/** Idle work is due at this share of the cache's lifetime, which leaves time for it to arrive warm. */
export const IDLE_WORK_AT = 0.8;
const MAX_KEEP_ALIVES = 8;

const stillAway = (ms: number): number =>
  NEVER_RETURNS + (1 - NEVER_RETURNS) * (1 + ms / TYPICAL_PAUSE_MS) ** -TAIL_EXPONENT;

export interface ReturnOdds {
  soon: number;
  later: number;
}

/** The chances that a user who has been away for `awayMs` returns within `withinMs`, or after it. */
export function returnOdds(awayMs: number, withinMs: number): ReturnOdds {
  const [now, then] = [stillAway(awayMs), stillAway(awayMs + withinMs)];
  return { soon: (now - then) / now, later: (then - NEVER_RETURNS) / now };
}

/** How many keep-alives in a row are each expected to save more than they cost. */
export function keepAlivesWorthSending(rates: Rates, lifetimeMs: number): number {
  const intervalMs = lifetimeMs * IDLE_WORK_AT;
  const pays = (number: number): boolean =>
    returnOdds(number * intervalMs, intervalMs).soon * (rates.write - rates.read) > rates.read;
  let count = 0;
  while (count < MAX_KEEP_ALIVES && pays(count + 1)) count++;
  return count;
}
