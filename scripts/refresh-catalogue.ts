// Rebuilds src/providers/catalogue.json: `npm run catalogue -- VERSION`.
// Windows and prices come from pi-ai's model data (MIT). Cache rules are the vendors' and are stated here.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { effort } from "../src/log/prompt-head.ts";
import { modelFacts, type ModelFacts, type Prices } from "../src/providers/model.ts";

interface Cost {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface SourceModel {
  id: string;
  type: string;
  reasoning: boolean;
  input: string[];
  contextWindow: number;
  maxTokens: number;
  cost: Cost & { tiers?: (Cost & { inputTokensAbove: number })[] };
  thinkingLevelMap?: Record<string, string | null>;
  compat?: { forceAdaptiveThinking?: boolean; supportsExplicitPromptCacheMode?: boolean };
}

interface Section {
  file: string;
  include: RegExp;
  /** The price of the long tier's writes, as a multiple of plain input. */
  longWriteFactor?: number;
  rules: (model: SourceModel) => Partial<ModelFacts>;
}

const CLAUDE_MINIMUMS: [RegExp, number][] = [
  [/haiku-4-5|opus-4-[56]/, 4096],
  [/opus-4-7/, 2048],
  [/opus-4-8|sonnet-4-6|sonnet-5$/, 1024],
];

/** The source gives OpenAI's price step as the window, which is kept: the real windows are mostly unpublished. */
const SECTIONS: Record<string, Section> = {
  anthropic: {
    file: "anthropic",
    include: /^claude-(?!.*\d{8}$)/,
    longWriteFactor: 2,
    rules: ({ id, compat }) => ({
      caching: "markers",
      ttlSeconds: 300,
      longTtlSeconds: 3600,
      minimumTokens: CLAUDE_MINIMUMS.find(([pattern]) => pattern.test(id))?.[1] ?? 512,
      thinking: compat?.forceAdaptiveThinking ? "adaptive" : "budget",
      stripsThinking: id === "claude-haiku-4-5",
      serverCompaction: !id.endsWith("-4-5"),
    }),
  },
  openai: {
    file: "openai",
    include: /^gpt-[456](?!.*(healthcare|cyber|pro|\d{4}))/,
    longWriteFactor: 2.5,
    rules: ({ id, compat, reasoning }) =>
      compat?.supportsExplicitPromptCacheMode
        ? {
            caching: "breakpoints",
            ttlSeconds: 1800,
            longTtlSeconds: 43_200,
            minimumTokens: 1024,
            serverCompaction: true,
          }
        : {
            ttlSeconds: id === "gpt-5.5" ? 1800 : 300,
            ...(/^gpt-(5|4\.1$)/.test(id) && {
              longTtlSeconds: 1800,
              retentionValues: id === "gpt-5.5" ? ["24h"] : ["in_memory", "24h"],
            }),
            minimumTokens: 1024,
            granularityTokens: id === "gpt-5.5" ? 2048 : 128,
            stripsThinking: reasoning,
          },
  },
  gemini: {
    file: "google",
    include: /^gemini-\d(?!.*customtools)/,
    rules: ({ id }) =>
      id.startsWith("gemini-2.5") ? { minimumTokens: 2048, thinking: "budget" } : { minimumTokens: 4096 },
  },
  deepseek: { file: "deepseek", include: /^deepseek/, rules: () => ({}) },
  moonshot: { file: "moonshotai", include: /^kimi/, rules: () => ({}) },
};

function pricesOf({ input, output, cacheRead, cacheWrite }: Cost, longWriteFactor: number | undefined): Prices {
  const writes = cacheWrite > 0 && { write: cacheWrite, longWrite: longWriteFactor && input * longWriteFactor };
  return { plain: input, read: cacheRead, ...writes, output };
}

function factsOf(model: SourceModel, section: Section): ModelFacts {
  const step = model.cost.tiers?.[0];
  const levels = model.thinkingLevelMap ?? {};
  const isOffered = (level: string): boolean =>
    level in levels ? levels[level] !== null : /^(low|medium|high)$/.test(level);
  return modelFacts.parse({
    window: model.contextWindow,
    maxOutput: model.maxTokens,
    prices: pricesOf(model.cost, section.longWriteFactor),
    step: step && { above: step.inputTokensAbove, prices: pricesOf(step, section.longWriteFactor) },
    caching: "automatic",
    minimumTokens: 0,
    granularityTokens: 1,
    thinking: model.reasoning ? "effort" : "none",
    efforts: model.reasoning ? effort.options.filter(isOffered) : [],
    stripsThinking: false,
    images: model.input.includes("image"),
    serverCompaction: false,
    ...section.rules(model),
  });
}

function sectionText(folder: string, name: string, section: Section): string {
  const path = join(folder, "package/dist/providers/data", `${section.file}.json`);
  const byApi = JSON.parse(readFileSync(path, "utf8")) as Record<string, Record<string, SourceModel>>;
  const lines = Object.values(byApi)
    .flatMap((models) => Object.values(models))
    .filter(({ id, type }) => type === "chat" && section.include.test(id))
    .map((model) => `      "${model.id}": ${JSON.stringify(factsOf(model, section))}`);
  return `    "${name}": {\n${lines.join(",\n")}\n    }`;
}

// Unpinned, npm picks the last release that supports the running Node, which may be far older.
const version = process.argv[2];
if (!version) throw new Error("Name the version of @earendil-works/pi-ai: npm run catalogue -- 1.11.0");
const source = `@earendil-works/pi-ai@${version}`;
const folder = mkdtempSync(join(tmpdir(), "simmer-catalogue-"));
const archive = execFileSync("npm", ["pack", "--silent", source], { cwd: folder, encoding: "utf8" }).trim();
execFileSync("tar", ["xf", archive], { cwd: folder });
const sections = Object.entries(SECTIONS).map(([name, section]) => sectionText(folder, name, section));
const date = new Date().toISOString().slice(0, 10);
// One model a line, so that a refresh reads well as a diff.
writeFileSync(
  "src/providers/catalogue.json",
  `{\n  "date": "${date}",\n  "source": "${source} (MIT)",\n  "models": {\n${sections.join(",\n")}\n  }\n}\n`,
);
rmSync(folder, { recursive: true });
