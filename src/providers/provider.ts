import { atRegionalPrices, describeModel, isListed, listedModels } from "./catalogue.ts";
import type { ErrorContext } from "./errors.ts";
import { FORMATS } from "./formats/formats.ts";
import type { Exchange } from "./formats/wire.ts";
import type { Model } from "./model.ts";
import { isNamed, kindOfProvider, labelOf, presetOf } from "./presets.ts";
import { baseUrlOf, connect, isLoopback, placeOf, type KeySources } from "./transports/connection.ts";
import { servedFacts, servedModels } from "./transports/discovery.ts";

/** A format on its transport: all that it takes to send a request. */
export interface Channel extends ErrorContext {
  exchange: (exchange: Omit<Exchange, "connection">) => Promise<void>;
}

/** A format, a transport and facts about models. */
export interface Provider {
  id: string;
  label: string;
  defaultModel?: string;
  /** How to give a model a larger window. */
  windowAdvice?: string;
  /** Throws a ProviderError where it lacks an address or credentials. */
  open: () => Promise<Channel>;
  /** Any id gives a model. */
  describe: (model: string) => Model;
  /** For the model picker, the newest first. */
  listModels: () => Promise<string[]>;
  /** What only its server knows about a model. */
  discover?: (model: string) => Promise<Partial<Model> | undefined>;
}

function isRegionalClaude(id: string, model: string, sources: KeySources): boolean {
  const { cloud, dialect } = presetOf(id);
  if (!cloud || dialect !== "anthropic") return false;
  return cloud === "aws"
    ? !/\bglobal\./.test(model)
    : (!isNamed(id) || id in sources.baseUrls) && placeOf(id, sources).region !== "global";
}

export function presetProvider(id: string, sources: () => KeySources): Provider {
  const { defaultModel, dialect, limitsRateWith, windowAdvice } = presetOf(id);
  return {
    id,
    label: labelOf(id),
    defaultModel,
    windowAdvice,

    describe(model): Model {
      const described = describeModel(id, model);
      return isRegionalClaude(id, model, sources()) ? atRegionalPrices(described) : described;
    },

    async open(): Promise<Channel> {
      const connection = await connect(id, sources());
      const format = await FORMATS[dialect]();
      return {
        key: connection.key,
        usesCloudSignIn: connection.usesCloudSignIn,
        limitsRateWith,
        exchange: (exchange) => format.exchange({ ...exchange, connection }),
      };
    },

    async listModels(): Promise<string[]> {
      const listed = listedModels(id);
      if (listed.length > 0) return listed.toReversed();
      return (await servedModels(await connect(id, sources()))).map((model) => model.id);
    },

    async discover(model): Promise<Partial<Model> | undefined> {
      if (isListed(id, model)) return undefined;
      const facts = await connect(id, sources())
        .then((connection) => servedFacts(connection, model))
        .catch(() => undefined);
      const local = facts?.window && kindOfProvider(id) !== "litellm" && isLoopback(baseUrlOf(id, sources()));
      return facts && { ...facts, ...(local && !facts.prices && { local }) };
    },
  };
}
