// Every setting and its default, by its name less "simmer.". A test holds package.json to the same defaults.
import * as z from "zod";
import { compactionSettings } from "../compaction/settings.ts";
import { mode } from "../log/content.ts";
import { effort, retention } from "../log/prompt-head.ts";
import { EDITOR_PROVIDER, hasPreset, PROVIDERS } from "../providers/presets.ts";
import { modelOverrides } from "../providers/model.ts";

const settingsSchema = compactionSettings.extend({
  provider: z
    .string()
    .refine((id) => hasPreset(id) || id === EDITOR_PROVIDER, `use one of ${[...PROVIDERS, EDITOR_PROVIDER].join(", ")}`)
    .default("anthropic"),
  model: z.string().default(""),
  effort: effort.default("default"),
  "subagents.model": z.string().trim().default(""),
  baseUrls: z.record(z.string(), z.string()).default({}),
  models: modelOverrides.default({}),
  mode: mode.default("ask"),
  alwaysAllow: z.array(z.string().trim().min(1)).default([]),
  "cache.retention": retention.default("long"),
  "compaction.serverSide": z.boolean().default(false),
  "spending.askAfterTurnUsd": z.number().nonnegative().default(10),
  "spending.capUsd": z.number().nonnegative().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

export const SETTING_NAMES = Object.keys(settingsSchema.shape) as (keyof Settings)[];

export function parseSettings(values: Readonly<Record<string, unknown>>): Settings {
  const parsed = settingsSchema.safeParse(values);
  if (parsed.success) return parsed.data;
  throw new Error(
    parsed.error.issues
      .map(({ path, message }) => `The setting simmer.${path.join(".")} is not valid: ${message}.`)
      .join(" "),
  );
}
