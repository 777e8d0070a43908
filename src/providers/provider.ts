import { describeModel, isListed, listedModels } from "./catalogue.ts";
import { FORMATS } from "./formats/formats.ts";
import type { Exchange } from "./formats/wire.ts";
import type { Model } from "./model.ts";
import { presetOf } from "./presets.ts";
import { baseUrlOf, connect, isLoopback, type KeySources } from "./transports/connection.ts";
import { servedModels, type ServedModel } from "./transports/discovery.ts";

/** A format on its transport: all that it takes to send a request. */
export interface Channel {
  exchange: (exchange: Omit<Exchange, "connection">) => Promise<void>;
  /** Kept out of error texts. */
  key?: string;
}

/** A format, a transport and facts about models. */
export interface Provider {
  id: string;
  label: string;
  defaultModel?: string;
  /** Throws a ProviderError where it lacks an address or credentials. */
  open: () => Promise<Channel>;
  /** Any id gives a model. */
  describe: (model: string) => Model;
  /** For the model picker, the newest first. */
  listModels: () => Promise<string[]>;
  /** What only its server knows about a model. */
  discover?: (model: string) => Promise<Partial<Model> | undefined>;
}

export function presetProvider(id: string, sources: () => KeySources): Provider {
  const { label, defaultModel, dialect } = presetOf(id);
  const served = async (): Promise<ServedModel[]> => servedModels(await connect(id, sources()));
  return {
    id,
    label,
    defaultModel,
    describe: (model) => describeModel(id, model),

    async open(): Promise<Channel> {
      const connection = await connect(id, sources());
      const format = await FORMATS[dialect]();
      return { key: connection.key, exchange: (exchange) => format.exchange({ ...exchange, connection }) };
    },

    async listModels(): Promise<string[]> {
      const listed = listedModels(id);
      return listed.length > 0 ? listed.toReversed() : (await served()).map((model) => model.id);
    },

    async discover(model): Promise<Partial<Model> | undefined> {
      if (isListed(id, model)) return undefined;
      const models = await served().catch(() => []);
      // llama.cpp serves its one model under any name.
      const window = (models.find((one) => one.id === model) ?? (models.length === 1 ? models[0] : undefined))?.window;
      if (!window) return undefined;
      const local = id !== "litellm" && isLoopback(baseUrlOf(id, sources()));
      return { window, ...(local && { local }) };
    },
  };
}
