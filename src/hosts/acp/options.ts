import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { defaultChoice, parseJsonc, parseSettings, PROVIDERS, type Settings } from "../../session/index.ts";

export const USAGE = `Usage: simmer-acp [--provider NAME] [--model ID] [--effort LEVEL] [--settings FILE]

Speaks the Agent Client Protocol on standard input and output.

  --provider  ${PROVIDERS.join(", ")}
  --settings  a JSON file with simmer.* settings, such as the editor's settings.json
`;

function settingsIn(path: string): Record<string, unknown> {
  const values = parseJsonc(readFileSync(path), path);
  const own = Object.entries(values ?? {}).filter(([name]) => name.startsWith("simmer."));
  return Object.fromEntries(own.map(([name, value]) => [name.slice("simmer.".length), value as unknown]));
}

/** Undefined: the user asked for help. */
export function settingsFromArguments(args: string[]): Settings | undefined {
  const text = { type: "string" } as const;
  const options = {
    provider: text,
    model: text,
    effort: text,
    settings: text,
    help: { type: "boolean", short: "h" },
  } as const;
  const { settings: file, help, ...flags } = parseArgs({ args, options }).values;
  if (help) return undefined;
  const settings = parseSettings({ ...(file && settingsIn(file)), ...flags });
  if (!defaultChoice(settings).model)
    throw new Error(`${settings.provider} has no default model. Name one with --model.`);
  return settings;
}
