// A gateway that swallows cache markers looks like a provider without a cache, and costs ten times as much.
import type { Answered } from "../conversation/cache-trail.ts";
import type { Model } from "../providers/model.ts";
import { NOISE_TOKENS, outlivedCache, recomputedTokens } from "./verdict.ts";

const FLAT_REQUESTS = 3;

const isFlat = ({ request, usage }: Answered): boolean =>
  request.lineage.type === "extends" &&
  request.cache !== undefined &&
  usage.detail !== "estimate" &&
  !outlivedCache(request) &&
  recomputedTokens(request, usage) >= NOISE_TOKENS;

/** Once for each run of requests that should have read their parent's prompt and did not. */
export function flatReadsWarning(chats: readonly Answered[], model: Model): string | undefined {
  const run = chats.length - 1 - chats.findLastIndex((chat) => !isFlat(chat));
  if (model.caching !== "markers" || run !== FLAT_REQUESTS) return undefined;
  return `Cache reads have not grown for ${FLAT_REQUESTS} requests, though the prompt only grew. The endpoint may be dropping cache markers. "Simmer: Check cache" can tell.`;
}
