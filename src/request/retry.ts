import type { ProviderError } from "../providers/errors.ts";
import type { Model } from "../providers/model.ts";
import { OPTIONAL_FIELDS, type OptionalField } from "../providers/wire.ts";

export const MAX_ATTEMPTS = 6;
const FIRST_DELAY_MS = 1000;
/** Past this, the user would rather be told than kept waiting. */
const MAX_DELAY_MS = 120_000;

/** How long to wait after failed attempt number `attempt`, or undefined to give up. */
export function retryDelayMs(error: ProviderError, attempt: number): number | undefined {
  if (!error.passing || attempt >= MAX_ATTEMPTS) return undefined;
  const delayMs = error.retryAfterMs ?? FIRST_DELAY_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
  return delayMs <= MAX_DELAY_MS ? delayMs : undefined;
}

const NOT_ACCEPTED = /unknown|unrecognized|unsupported|unexpected|extra (input|field)|not (support|permitted|allowed)/i;

/** The optional field that an endpoint has just refused to know, if that is what the error says. */
export function refusedField(
  error: ProviderError,
  model: Model,
  dropped: readonly string[],
): OptionalField | undefined {
  if (error.kind !== "rejected" || !NOT_ACCEPTED.test(error.detail)) return undefined;
  const candidates = OPTIONAL_FIELDS.filter((field) => field !== "ttl" || model.caching === "markers");
  return candidates.find((field) => !dropped.includes(field) && new RegExp(`\\b${field}\\b`).test(error.detail));
}

/** Resolves after the delay, or at once on abort. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const timer = setTimeout(finish, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", finish);
  });
}
