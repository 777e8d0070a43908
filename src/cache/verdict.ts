// What to call a request. Cold starts, rebuilds, new content and what a model cannot cache are never misses.
import { promptTokens, type Rewrite, type Usage } from "../log/billing.ts";
import type { Answered } from "../log/cache-trail.ts";
import type { RecordOf } from "../log/records.ts";
import type { Model } from "../providers/model.ts";
import { formatDuration, formatLifetime, formatTokens, formatUsd } from "../util/format.ts";
import { dollars, uncachedRate } from "./prices.ts";

export const NOISE_TOKENS = 1024;

export type Label =
  "hit" | "coldStart" | "rebuild" | "miss" | "unreported" | "fork" | "standalone" | "keepAlive" | "subagent" | "failed";

export interface Verdict {
  label: Label;
  sentence: string;
  recomputed: number;
  /** What the recomputed tokens cost beyond reading them. */
  missUsd?: number;
}

type Request = RecordOf<"request">;
type Response = RecordOf<"response">;

const REWRITES: Record<Rewrite, string> = {
  checkpoint: "a compaction",
  undo: "undoing a compaction",
  prune: "pruning old tool output",
  eviction: "evicting old images",
  rewind: "a rewind",
  model: "a change of model",
  settings: "a change of settings",
  tools: "a change of tools or system prompt",
};

const SIDE_REQUESTS = {
  fork: { label: "fork", sentence: "Summary, forked from the cached conversation." },
  server: { label: "fork", sentence: "Summary, written by the provider from the cached conversation." },
  standalone: { label: "standalone", sentence: "Standalone summary, which neither reads nor writes the cache." },
  keepAlive: { label: "keepAlive", sentence: "Keep-alive: it renews the cache while you are away." },
} as const;

export function outlivedCache({ cache, idleMs = 0 }: Request): boolean {
  return typeof cache?.lifetime.ms === "number" && idleMs >= cache.lifetime.ms;
}

function causeOfMiss(request: Request, { diagnosis }: Response, parent: Request | undefined): string {
  if (request.lineage.type === "broken") return `Changed without a declared rewrite: ${request.lineage.place}`;
  // The lifetime that ran out is the one that the parent wrote at.
  const lifetime = (parent ?? request).cache?.lifetime;
  if (lifetime?.ms && outlivedCache({ ...request, cache: (parent ?? request).cache })) {
    const cache = `${lifetime.assumed ? "assumed " : ""}${formatLifetime(lifetime.ms)} cache`;
    return `Idle ${formatDuration(request.idleMs ?? 0)}, past the ${cache}`;
  }
  return `The provider dropped an intact prefix${diagnosis ? ` (it reports ${diagnosis.replaceAll("_", " ")})` : ""}`;
}

export const recomputedTokens = (request: Request, usage: Usage): number =>
  Math.max(0, Math.min(request.reusableTokens, promptTokens(usage)) - usage.read);

interface Context {
  parent: Request | undefined;
  /** This model has shown cache activity, in this request or an earlier one. */
  reportsCache: boolean;
}

export function judge(request: Request, response: Response, { parent, reportsCache }: Context): Verdict {
  const { usage, rates } = response;
  const plainly = (label: Label, sentence: string): Verdict => ({ label, sentence, recomputed: 0 });
  if (!usage) return plainly("failed", response.error ?? "Stopped before the provider answered.");
  if (request.kind !== "chat") return { ...SIDE_REQUESTS[request.kind], recomputed: 0 };
  if (request.lineage.type === "first") return plainly("coldStart", "Cold start: there was nothing to read yet.");
  if (request.lineage.type === "rewritten") {
    const uncached = formatTokens(promptTokens(usage) - usage.read);
    return plainly("rebuild", `Rebuild after ${REWRITES[request.lineage.rewrite]}: ${uncached} tokens written.`);
  }
  if (!request.cache) return plainly("unreported", "Caching is switched off.");
  if (!reportsCache || usage.detail !== "cache") return plainly("unreported", "Cache use was not reported.");
  const recomputed = recomputedTokens(request, usage);
  if (recomputed < NOISE_TOKENS) return { label: "hit", sentence: "Only new content was paid in full.", recomputed };
  const missUsd = rates && dollars(recomputed, uncachedRate(rates, request.cache.tier) - rates.read);
  const price = missUsd === undefined ? "" : `, ${formatUsd(missUsd)}`;
  const sentence = `${causeOfMiss(request, response, parent)}: ${formatTokens(recomputed)} tokens written again${price}.`;
  return { label: "miss", sentence, recomputed, missUsd };
}

// A gateway that swallows cache markers looks like a provider without a cache, and costs ten times as much.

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
