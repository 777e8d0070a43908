// Asks a server which models it has, and with what windows.
import * as z from "zod";
import type { Connection } from "./connection.ts";
import { transportFor } from "./fetch.ts";

const TIMEOUT_MS = 5000;

export interface ServedModel {
  id: string;
  window: number | undefined;
}

const size = z.number().positive().nullish().catch(undefined);

/** Each server has its own name for the window; the loaded size comes before the largest possible. */
const entry = z
  .looseObject({
    id: z.string().optional(),
    name: z.string().optional(),
    meta: z.looseObject({ n_ctx: size }).nullish(),
    loaded_context_length: size,
    max_model_len: size,
    context_length: size,
    max_input_tokens: size,
  })
  .transform((model) => ({
    id: model.id ?? model.name ?? "",
    window:
      model.meta?.n_ctx ??
      model.loaded_context_length ??
      model.max_model_len ??
      model.context_length ??
      model.max_input_tokens ??
      undefined,
  }));

const listing = z.object({ data: z.array(entry).nullish(), models: z.array(entry).nullish() });

const WINDOW_PATHS = { ollama: "/api/ps", lmstudio: "/api/v0/models" };

async function list(connection: Connection, url: string): Promise<ServedModel[]> {
  const headers: HeadersInit = connection.preset.dialect === "anthropic" ? { "anthropic-version": "2023-06-01" } : {};
  const response = await transportFor(connection)(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  const { data, models } = listing.parse(await response.json());
  return data ?? models ?? [];
}

export async function servedModels(connection: Connection): Promise<ServedModel[]> {
  const { preset, baseUrl } = connection;
  if (preset.dialect === "gemini" || preset.dialect === "vertex") return [];
  const models = await list(connection, `${baseUrl}${preset.dialect === "anthropic" ? "/v1" : ""}/models`);
  if (!preset.windowApi) return models;
  const loaded = await list(connection, new URL(WINDOW_PATHS[preset.windowApi], baseUrl).href).catch(() => []);
  return models.map((model) => loaded.find(({ id }) => id === model.id) ?? model);
}
