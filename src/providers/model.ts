import * as z from "zod";
import { rates } from "../log/billing.ts";
import { effort } from "../log/prompt-head.ts";

/** Where a write price is left out, writing costs what plain input does. */
const prices = rates.partial({ write: true, longWrite: true });
export type Prices = z.infer<typeof prices>;

const tokens = z.int().positive();

export const modelFacts = z.strictObject({
  window: tokens,
  maxOutput: tokens,
  prices: prices.optional(),
  /** Past `above` prompt tokens, these prices apply to the whole request. */
  step: z.object({ above: tokens, prices }).optional(),
  /** "markers": Anthropic's `cache_control`. "breakpoints": OpenAI's, from GPT-5.6 on. */
  caching: z.enum(["markers", "breakpoints", "automatic", "unknown"]),
  ttlSeconds: tokens.optional(),
  longTtlSeconds: tokens.optional(),
  minimumTokens: z.int().nonnegative(),
  granularityTokens: tokens,
  /** The values of `prompt_cache_retention` that an earlier OpenAI model accepts. */
  retentionValues: z.array(z.enum(["in_memory", "24h"])).optional(),
  thinking: z.enum(["none", "adaptive", "budget", "effort"]),
  efforts: z.array(effort),
  /** Earlier turns' thinking leaves the prompt at each new user message. */
  stripsThinking: z.boolean(),
  images: z.boolean(),
  serverCompaction: z.boolean(),
});
export type ModelFacts = z.infer<typeof modelFacts>;

export const modelOverrides = z.record(z.string(), modelFacts.partial());
export type ModelOverrides = z.infer<typeof modelOverrides>;

export interface Model extends ModelFacts {
  provider: string;
  id: string;
  /** It runs on the user's machine, so its cache lasts until the model is unloaded. */
  local: boolean;
  /** Its thinking is signed for one prefix, and goes stale when that is rewritten. */
  bindsReasoning: boolean;
  /** A request without output renews its cache. */
  takesKeepAlives: boolean;
  /** Where one image may be smaller than Simmer otherwise allows. */
  maxImageBytes?: number;
}
