import { describeModel, isListed } from "./catalogue.ts";
import { baseUrlOf, connect, isLoopback, type Connection, type KeySources } from "./connection.ts";
import { servedModels } from "./discovery.ts";
import type { Model, ModelFacts, ModelOverrides } from "./model.ts";

export interface ModelName {
  provider: string;
  model: string;
}

export interface DirectorySources extends KeySources {
  overrides: ModelOverrides;
}

/** Finds a model's facts (catalogue, then its server, then the user's overrides) and a provider's connection. */
export class Directory {
  private readonly learned = new Map<string, Partial<ModelFacts> & { local?: boolean }>();

  constructor(private readonly sources: () => DirectorySources) {}

  connect(provider: string): Promise<Connection> {
    return connect(provider, this.sources());
  }

  describe({ provider, model }: ModelName): Model {
    return describeModel(provider, model, this.learned.get(`${provider} ${model}`), this.sources().overrides[model]);
  }

  /** Asks the server about a model that the catalogue lacks. A server that does not tell leaves the defaults. */
  async learn({ provider, model }: ModelName): Promise<void> {
    const name = `${provider} ${model}`;
    if (this.learned.has(name) || isListed(provider, model)) return;
    const served = await this.connect(provider)
      .then(servedModels)
      .catch(() => []);
    // llama.cpp serves its one model under any name.
    const window = (served.find(({ id }) => id === model) ?? (served.length === 1 ? served[0] : undefined))?.window;
    if (!window) return;
    const local = provider !== "litellm" && isLoopback(baseUrlOf(provider, this.sources()));
    this.learned.set(name, { window, ...(local && { local }) });
  }
}
