// What to call a request. Cold starts, rebuilds on a warm cache, new content and what a model cannot cache are never misses.
import { promptTokens, type Rewrite, type Usage } from "../log/billing.ts";
import type { Answered } from "../log/cache-trail.ts";
import type { RecordOf } from "../log/records.ts";
import type { Model } from "../providers/model.ts";
import { formatDuration, formatLifetime, formatTokens, formatUsd } from "../util/format.ts";
import { dollars, uncachedRate } from "./prices.ts";

export const NOISE_TOKENS = 1024;

export type Label =
  | "hit"
  | "coldStart"
  | "rebuild"
  | "miss"
  | "unreported"
  | "fork"
  | "standalone"
  | "keepAlive"
  | "subagent"
  | "failed"
  | "cancelled";

/** The cache expired, the provider lost it, or the prompt changed with no reason given. */
export type MissCause = "pause" | "dropped" | "changed";

export interface Verdict {
  label: Label;
  sentence: string;
  recomputed: number;
  /** What the recomputed tokens cost beyond reading them. */
  missUsd?: number;
  cause?: MissCause;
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

/** The lifetime that counts is the one that the parent wrote at. */
function outlivedCache({ idleMs = 0 }: Request, parent: Request | undefined): boolean {
  const lifetimeMs = parent?.cache?.lifetime.ms;
  return typeof lifetimeMs === "number" && idleMs >= lifetimeMs;
}

function causeOfMiss(request: Request, { diagnosis }: Response, parent: Request | undefined): [MissCause, string] {
  if (request.lineage.type === "broken")
    return ["changed", `Changed without a declared rewrite: ${request.lineage.place}`];
  // Where only the newest part was kept short, and the rest has expired too, the longer lifetime tells the story.
  const isAllGone = parent?.renews?.some(({ tier }) => tier === "long") && outlivedCache(request, request);
  const lifetime = (isAllGone && request.cache?.tier === "long" ? request : parent)?.cache?.lifetime;
  if (lifetime?.ms && outlivedCache(request, parent)) {
    const cache = `${lifetime.assumed ? "assumed " : ""}${formatLifetime(lifetime.ms)} cache`;
    return ["pause", `Idle ${formatDuration(request.idleMs ?? 0)}, past the ${cache}`];
  }
  const reported = diagnosis ? ` (it reports ${diagnosis.replaceAll("_", " ")})` : "";
  return ["dropped", `The provider dropped an intact prefix${reported}`];
}

export const recomputedTokens = (reusableTokens: number, usage: Usage): number =>
  Math.max(0, Math.min(reusableTokens, promptTokens(usage)) - usage.read);

interface Context {
  parent: Request | undefined;
  parentTokens: number;
  /** This model has shown cache activity, in this request or an earlier one. */
  reportsCache: boolean;
}

/** A rewrite that came with an expiry only made the pause cheaper. Another model would have had no cache anyway. */
function isPausesDoing(request: Request, { parent }: Context): boolean {
  const isSure = parent?.cache?.lifetime.assumed === false && parent.model === request.model;
  return isSure && outlivedCache(request, parent);
}

export function judge(request: Request, response: Response, context: Context): Verdict {
  const { usage, rates, outcome, error } = response;
  const { kind, lineage, cache } = request;
  const plainly = (label: Label, sentence: string): Verdict => ({ label, sentence, recomputed: 0 });
  if (outcome === "failed" && (!usage || kind !== "chat")) return plainly("failed", error ?? "It failed.");
  if (!usage) return plainly("cancelled", "Stopped before the provider answered.");
  if (kind !== "chat")
    return outcome === "ok"
      ? { ...SIDE_REQUESTS[kind], recomputed: 0 }
      : plainly("cancelled", "Stopped before it was done.");
  if (lineage.type === "first") return plainly("coldStart", "Cold start: there was nothing to read yet.");
  const isReported = context.reportsCache && usage.detail === "cache";
  const reusableTokens = lineage.type === "rewritten" ? context.parentTokens : request.reusableTokens;
  const recomputed = recomputedTokens(reusableTokens, usage);
  const after = lineage.type === "rewritten" ? ` after ${REWRITES[lineage.rewrite]}` : "";
  if (after && !(cache && isReported && recomputed >= NOISE_TOKENS && isPausesDoing(request, context)))
    return plainly("rebuild", `Rebuild${after}: ${formatTokens(promptTokens(usage) - usage.read)} tokens written.`);
  if (!cache) return plainly("unreported", "Caching is switched off.");
  if (!isReported) return plainly("unreported", "Cache use was not reported.");
  if (recomputed < NOISE_TOKENS) return { label: "hit", sentence: "Only new content was paid in full.", recomputed };
  const missUsd = rates && dollars(recomputed, uncachedRate(rates, cache.tier) - rates.read);
  const price = missUsd === undefined ? "" : `, ${formatUsd(missUsd)}`;
  const [cause, why] = causeOfMiss(request, response, context.parent);
  const sentence = `${why}: ${formatTokens(recomputed)} tokens written again${after}${price}.`;
  return { label: "miss", sentence, recomputed, missUsd, cause };
}

// A gateway that swallows cache markers looks like a provider without a cache, and costs ten times as much.

const FLAT_REQUESTS = 3;

const isFlat = ({ request, usage }: Answered, parent: Answered | undefined): boolean =>
  request.lineage.type === "extends" &&
  request.cache !== undefined &&
  usage.detail !== "estimate" &&
  !outlivedCache(request, parent?.request) &&
  recomputedTokens(request.reusableTokens, usage) >= NOISE_TOKENS;

/** Once for each run of requests that should have read their parent's prompt and did not. */
export function flatReadsWarning(chats: readonly Answered[], model: Model): string | undefined {
  const run = chats.length - 1 - chats.findLastIndex((chat, index) => !isFlat(chat, chats[index - 1]));
  if (model.caching !== "markers" || run !== FLAT_REQUESTS) return undefined;
  return `Cache reads have not grown for ${FLAT_REQUESTS} requests, though the prompt only grew. The endpoint may be dropping cache markers. "Simmer: Check cache" can tell.`;
}
