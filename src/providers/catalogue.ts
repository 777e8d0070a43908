import catalogue from "./catalogue.json" with { type: "json" };
import { presetOf, type Preset } from "./presets.ts";
import type { Model, ModelFacts, Prices } from "./model.ts";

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

/** 5 MB in base64. */
const CLOUD_IMAGE_BYTES = 3.75 * 2 ** 20;
const REGIONAL_PREMIUM = 1.1;

const MARKED = { caching: "markers", ttlSeconds: 300, minimumTokens: 1024 } as const;

/** Gateways write "anthropic/claude-sonnet-5.6", Bedrock "us.anthropic.claude-sonnet-5-6-v1:0", and vendors add dates. */
function spellings(id: string): string[] {
  const bare = id
    .replace(/^.*(\/|\banthropic\.)/, "")
    .replace(/(?<=^claude.*)-v\d+(:\d+)?$/, "")
    .replace(/[-@](\d{8}|\d{4}-\d\d-\d\d)$/, "");
  return [id, bare, bare.replaceAll(".", "-")];
}

function listed(preset: Preset, id: string): ModelFacts | undefined {
  const sections = preset.catalogues.map((name) => SECTIONS[name] ?? {});
  return spellings(id).flatMap((name) =>
    sections.flatMap((models) => (Object.hasOwn(models, name) ? models[name] : [])),
  )[0];
}

/** Chat Completions lacks the vendors' own cache fields and compaction, whichever model is behind it. */
function throughChatCompletions(facts: ModelFacts, preset: Preset, id: string): ModelFacts {
  const shared = { ...facts, serverCompaction: false, retentionValues: undefined };
  if (preset.markersFor?.test(id)) return { ...shared, ...(facts.caching === "markers" ? {} : MARKED) };
  return { ...shared, caching: facts.caching === "unknown" ? "unknown" : "automatic", longTtlSeconds: undefined };
}

function factsOf(preset: Preset, id: string): ModelFacts {
  const found = listed(preset, id);
  const known = found && preset.cloud ? { ...found, serverCompaction: false } : found;
  if (preset.dialect === "anthropic") return known ?? { ...UNKNOWN, ...MARKED, longTtlSeconds: 3600 };
  const facts = known ?? (preset.local ? UNKNOWN_LOCAL : UNKNOWN);
  return preset.dialect === "openai-compatible" ? throughChatCompletions(facts, preset, id) : facts;
}

/** Any id gives a model; one that is not listed has no prices. */
export function describeModel(provider: string, id: string): Model {
  const preset = presetOf(provider);
  const { dialect, local = false, takesKeepAlives = false } = preset;
  const bindsReasoning = dialect === "anthropic" || dialect === "openai" || /claude/i.test(id);
  const facts = factsOf(preset, id);
  return {
    ...facts,
    provider,
    id,
    local,
    bindsReasoning,
    takesKeepAlives: takesKeepAlives && facts.caching !== "automatic",
    ...(preset.cloud && dialect === "anthropic" && { maxImageBytes: CLOUD_IMAGE_BYTES }),
  };
}

export const isListed = (provider: string, id: string): boolean => listed(presetOf(provider), id) !== undefined;

/** A gateway names models in its own way, so it lists none here. */
export function listedModels(provider: string): string[] {
  const [section, ...others] = presetOf(provider).catalogues;
  const ids = section && others.length === 0 ? Object.keys(SECTIONS[section] ?? {}) : [];
  return presetOf(provider).cloud === "aws" ? ids.map((id) => `global.anthropic.${id}`) : ids;
}

/** Claude costs a tenth more where a cloud is asked to keep it in one region. */
export function atRegionalPrices(model: Model): Model {
  const dearer = (prices: Prices): Prices =>
    Object.fromEntries(Object.entries(prices).map(([part, rate]) => [part, rate * REGIONAL_PREMIUM])) as Prices;
  const { prices, step } = model;
  return { ...model, prices: prices && dearer(prices), step: step && { ...step, prices: dearer(step.prices) } };
}

/** For a provider that a host adds. */
export const unlistedModel = (provider: string, id: string): Model => ({
  ...UNKNOWN,
  provider,
  id,
  local: false,
  bindsReasoning: false,
  takesKeepAlives: false,
});
