import catalogue from "./catalogue.json" with { type: "json" };
import { endpointOf, type Endpoint } from "./endpoints.ts";
import type { Model, ModelFacts } from "./model.ts";

const SECTIONS = catalogue.models as Record<string, Record<string, ModelFacts>>;

export const CATALOGUE_DATE = catalogue.date;

const UNKNOWN: ModelFacts = {
  window: 128_000,
  maxOutput: 16_000,
  caching: "unknown",
  minimumTokens: 0,
  granularityTokens: 1,
  thinking: "none",
  efforts: [],
  stripsThinking: false,
  images: true,
  serverCompaction: false,
};

/** Small, because a local server may cut an overlong prompt without an error. */
const UNKNOWN_LOCAL: ModelFacts = { ...UNKNOWN, window: 16_384, caching: "automatic", images: false };

const MARKED = { caching: "markers", ttlSeconds: 300, minimumTokens: 1024 } as const;

/** Gateways write "anthropic/claude-sonnet-5.6", and vendors add dates. */
function spellings(id: string): string[] {
  const bare = id.replace(/^.*\//, "").replace(/[-@](\d{8}|\d{4}-\d\d-\d\d)$/, "");
  return [id, bare, bare.replaceAll(".", "-")];
}

function listed(endpoint: Endpoint, id: string): ModelFacts | undefined {
  const sections = endpoint.catalogues.map((name) => SECTIONS[name] ?? {});
  return spellings(id).flatMap((name) =>
    sections.flatMap((models) => (Object.hasOwn(models, name) ? models[name] : [])),
  )[0];
}

/** Chat Completions lacks the vendors' own cache fields and compaction, whichever model is behind it. */
function throughChatCompletions(facts: ModelFacts, endpoint: Endpoint, id: string): ModelFacts {
  const shared = { ...facts, serverCompaction: false, retentionValues: undefined };
  if (endpoint.markersFor?.test(id)) return { ...shared, ...(facts.caching === "markers" ? {} : MARKED) };
  return { ...shared, caching: facts.caching === "unknown" ? "unknown" : "automatic", longTtlSeconds: undefined };
}

function factsOf(endpoint: Endpoint, id: string): ModelFacts {
  const known = listed(endpoint, id);
  if (endpoint.dialect === "anthropic") return known ?? { ...UNKNOWN, ...MARKED, longTtlSeconds: 3600 };
  const facts = known ?? (endpoint.local ? UNKNOWN_LOCAL : UNKNOWN);
  return endpoint.dialect === "openai-compatible" ? throughChatCompletions(facts, endpoint, id) : facts;
}

/** Any id gives a model; one that is not listed has no prices. Later corrections win. */
export function describeModel(
  provider: string,
  id: string,
  ...corrections: (Partial<ModelFacts> | undefined)[]
): Model {
  const endpoint = endpointOf(provider);
  const model: Model = { ...factsOf(endpoint, id), provider, id, local: endpoint.local ?? false };
  return corrections.reduce<Model>((corrected, correction) => ({ ...corrected, ...correction }), model);
}

export const isListed = (provider: string, id: string): boolean => listed(endpointOf(provider), id) !== undefined;

/** A gateway names models in its own way, so it lists none here. */
export function listedModels(provider: string): string[] {
  const [section, ...others] = endpointOf(provider).catalogues;
  return section && others.length === 0 ? Object.keys(SECTIONS[section] ?? {}) : [];
}
