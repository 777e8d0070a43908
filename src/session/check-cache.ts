// "Check cache": four small requests that show whether a provider or gateway keeps the prefix. They go through the
// same builder as real work, in a log of their own.
import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { costOf, ratesFor } from "../cache/prices.ts";
import { NOISE_TOKENS, recomputedTokens } from "../cache/verdict.ts";
import { promptTokens, type Fingerprint, type Usage } from "../log/billing.ts";
import { textIn } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { formatPercent, formatUsd } from "../util/format.ts";
import { Store } from "../log/store.ts";
import type { Model } from "../providers/model.ts";
import { Sender } from "../request/sender.ts";
import type { Services } from "./host.ts";
import { modelPart, type Choice } from "./prompt-head.ts";

const MAX_OUTPUT_TOKENS = 2000;
const EXPECTED_OUTPUT_TOKENS = 200;
/** Each filler line is at least this many tokens. */
const TOKENS_PER_LINE = 10;

interface Probe {
  name: string;
  roles: string;
  fingerprint: Fingerprint;
  intact: boolean;
  usage: Usage;
  missed: boolean;
}

const fillerTokens = (model: Model): number =>
  Math.max(model.minimumTokens, model.granularityTokens) + 2 * NOISE_TOKENS;

export function checkPriceUsd(model: Model): number | undefined {
  const tokens = fillerTokens(model) * 1.5;
  const rates = ratesFor(model, tokens);
  return rates && costOf({ longWrite: tokens, read: 3 * tokens, output: 4 * EXPECTED_OUTPUT_TOKENS }, rates);
}

function lastProbe({ records, prompt }: Conversation, name: string): Probe {
  const request = records.findLast((record) => record.type === "request");
  const usage = records.findLast((record) => record.type === "response")?.usage;
  if (!request || !usage) throw new Error("The check was cancelled.");
  const roles = Array.from(
    { length: request.fingerprint.messages.size },
    (_, index) => prompt.messages[index]?.role ?? "user",
  );
  if (request.kind === "fork") roles[roles.length - 1] = "user";
  return {
    name,
    roles: roles.join(", "),
    fingerprint: request.fingerprint,
    intact: request.lineage.type !== "broken",
    usage,
    missed: recomputedTokens(request, usage) >= NOISE_TOKENS,
  };
}

function advice(model: Model, [, followUp, fork, question]: readonly Probe[]): string {
  const later = [followUp, fork, question].filter((probe) => probe !== undefined);
  if (later.some(({ intact }) => !intact))
    return "Simmer changed its own prefix. That is a fault in Simmer: please report it.";
  if (later.every(({ usage }) => usage.detail !== "cache")) {
    return "The endpoint reports no cache figures, so it may or may not cache. On vLLM, add `--enable-prompt-tokens-details`.";
  }
  if (later.every(({ missed }) => !missed)) return "The cache works, forks included. There is nothing to change.";
  if (later.some(({ missed }) => !missed)) {
    return "Some requests missed an intact prefix. A gateway may be spreading them over several backends: route by the `X-Session-Id` header, or pin one backend.";
  }
  return model.caching === "markers"
    ? "Nothing was read, though markers were sent. Make the gateway pass `cache_control` on, or use the vendor's own provider."
    : 'Nothing was read. Switch prefix caching on at the server. If the model caches only at markers, set `"caching": "markers"` for it in `simmer.models`.';
}

function report(model: Model, probes: readonly Probe[], recalled: boolean, spentUsd: number): string {
  const rows = probes.map(({ name, roles, fingerprint: { system, messages }, intact, usage }, index) => {
    const hit = usage.detail === "cache" ? formatPercent(usage.read / promptTokens(usage)) : "not reported";
    const prefix = index === 0 ? "first" : intact ? "matches" : "differs";
    const cells = [
      name,
      hit,
      prefix,
      promptTokens(usage),
      usage.read,
      usage.write + usage.longWrite,
      `${system.size} ${system.hash}`,
      messages.hash,
      roles,
    ];
    return `| ${cells.join(" | ")} |`;
  });
  return [
    `# Cache check: ${model.provider}, ${model.id.replace(/[^\w./:@-]/g, "")}`,
    advice(model, probes),
    [
      "| Request | Hit rate | Fingerprint | Prompt | Read | Written | System length, hash | Messages hash | Roles |",
      `|${" --- |".repeat(9)}`,
      ...rows,
    ].join("\n"),
    `The model ${recalled ? "recalled the nonce" : "did not recall the nonce, so the server may be cutting prompts short"}. Cost: ${formatUsd(model.prices && spentUsd)}.\n`,
  ].join("\n\n");
}

async function probe(
  conversation: Conversation,
  model: Model,
  services: Services,
  signal: AbortSignal,
): Promise<string> {
  const nonce = randomUUID().slice(0, 8);
  const sender = new Sender(conversation, services.models);
  const probes: Probe[] = [];
  const say = async (name: string, text: string): Promise<string> => {
    conversation.append({ type: "user", input: { text, attachments: [], images: [] } });
    const { blocks, stop } = await sender.send({ kind: "chat", forecast: sender.forecast() }, { signal });
    signal.throwIfAborted();
    probes.push(lastProbe(conversation, name));
    conversation.append({ type: "assistant", blocks, stop });
    return textIn(blocks);
  };
  const filler = Array.from(
    { length: fillerTokens(model) / TOKENS_PER_LINE },
    (_, line) => `Line ${line} only makes this prompt long enough to cache.`,
  );
  await say("First turn", `The nonce is ${nonce}. Reply "ok".\n${filler.join("\n")}`);
  await say("Follow-up", 'Reply "ok" again.');
  await sender.send(
    { kind: "fork", forecast: sender.forecast(), ask: "Put a one-line summary inside <summary></summary> tags." },
    { signal },
  );
  probes.push(lastProbe(conversation, "Fork"));
  const recalled = (await say("Question", "What is the nonce?")).includes(nonce);
  return report(model, probes, recalled, conversation.spentUsd);
}

/** Returns a Markdown report that holds no prompt text. */
export async function checkCache(services: Services, choice: Choice, signal: AbortSignal): Promise<string> {
  const settings = services.settings();
  if (settings["cache.retention"] === "off") throw new Error("Caching is switched off in simmer.cache.retention.");
  await services.models.learn(choice);
  const model = services.models.describe(choice);
  const folder = await mkdtemp(join(tmpdir(), "simmer-check-"));
  const conversation = await new Store(folder).create();
  try {
    const head = {
      ...modelPart(model, "default", settings),
      system: "Answer in a few words.",
      stated: {},
      tools: [],
      maxOutput: MAX_OUTPUT_TOKENS,
    };
    conversation.append({ type: "setup", setup: head, cause: "start" });
    return await probe(conversation, model, services, signal);
  } finally {
    conversation.close();
    await rm(folder, { recursive: true, force: true });
  }
}
