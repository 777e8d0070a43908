// "Check cache": five small requests that show whether a provider or gateway keeps the prefix, tool results included.
import { randomUUID } from "node:crypto";
import { costOf, ratesFor } from "../cache/prices.ts";
import { NOISE_TOKENS, recomputedTokens } from "../cache/verdict.ts";
import { promptTokens, type Usage } from "../log/billing.ts";
import { textIn } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import type { ToolDeclaration } from "../log/prompt-head.ts";
import type { Model } from "../providers/model.ts";
import type { RequestSpec } from "../request/build.ts";
import type { Sender } from "../request/sender.ts";
import { formatPercent, formatUsd } from "../util/format.ts";
import type { Services } from "./host.ts";
import { inScratchConversation, say } from "./probe.ts";
import type { Choice } from "./prompt-head.ts";

const EXPECTED_OUTPUT_TOKENS = 200;
/** A filler line is at least the one and at most the other. */
const TOKENS_PER_LINE = { least: 10, most: 16 };
/** The system prompt, the tool and the short messages. */
const OTHER_TOKENS = 700;
const RESULT_TOKENS = 1.5 * NOISE_TOKENS;

const TOOL: ToolDeclaration = {
  name: "filler",
  description: "Gives filler text. Never call it yourself.",
  parameters: { type: "object", properties: {} },
};

interface Probe {
  name: string;
  isIntact: boolean;
  usage: Usage;
  missed: boolean;
}

const firstTokens = (model: Model): number =>
  Math.max(model.minimumTokens, model.granularityTokens, NOISE_TOKENS) + NOISE_TOKENS / 2;

const filler = (tokens: number): string =>
  Array.from(
    { length: tokens / TOKENS_PER_LINE.least },
    (_, line) => `Line ${line} only makes this prompt long enough to cache.`,
  ).join("\n");

/** If the cache works, and if every request is written anew. */
export function checkPriceUsd(model: Model): { usual: number; most: number } | undefined {
  const tokens = ((firstTokens(model) + RESULT_TOKENS) * TOKENS_PER_LINE.most) / TOKENS_PER_LINE.least + OTHER_TOKENS;
  const [rates, output] = [ratesFor(model, tokens), 5 * EXPECTED_OUTPUT_TOKENS];
  return (
    rates && {
      usual: costOf({ longWrite: tokens, read: 4 * tokens, output }, rates),
      most: costOf({ longWrite: 5 * tokens, output }, rates),
    }
  );
}

function verdictOn(model: Model, [first, ...later]: readonly Probe[], isRecalled: boolean): string {
  const [withResult, afterResult] = later;
  if (!first || !withResult || !afterResult || later.some(({ isIntact }) => !isIntact))
    return "**Simmer changed its own prefix.** That is a fault in Simmer: please report it.";
  const isCounted = first.usage.detail !== "estimate";
  const isCut = promptTokens(withResult.usage) - promptTokens(first.usage) < RESULT_TOKENS * 0.75;
  // A small model may forget the word, so that decides only where there are no counts.
  if (isCounted ? isCut : !isRecalled)
    return `**The server ${isCounted ? "cuts" : "may be cutting"} prompts short.** Give the model a larger window there, or switch off the gateway's trimming of messages.`;
  if (later.every(({ usage }) => usage.detail !== "cache"))
    return "**The endpoint reports no cache figures,** so it may or may not cache. On vLLM, add `--enable-prompt-tokens-details`.";
  if (later.every(({ missed }) => !missed))
    return "**The cache works,** tool results and forks included. There is nothing to change.";
  const written = ({ usage }: Probe): number => usage.write + usage.longWrite;
  if (model.caching === "markers" && !withResult.missed && written(withResult) < NOISE_TOKENS)
    return "**The gateway drops cache markers from tool results,** so a turn's steps are paid in full. Make it pass `cache_control` on in `tool` messages, or use the vendor's own provider.";
  if (later.some(({ usage }) => usage.read >= NOISE_TOKENS))
    return "**Some requests missed an intact prefix.** A gateway may be spreading them over several backends: route by the `X-Session-Id` header, or pin one backend.";
  if (written(first) > 0)
    return "**Each request was cached, and none was read.** The gateway probably changes the start of the prompt each time, as with a time or an id in the system prompt. Switch that off.";
  return model.caching === "markers"
    ? "**Nothing was cached, though markers were sent.** Make the gateway pass `cache_control` on, or use the vendor's own provider."
    : '**Nothing was read.** Switch prefix caching on at the server, and make sure that nothing adds a time or an id to the system prompt. If the model caches only at markers, set `"caching": "markers"` for it in `simmer.models`.';
}

function report(model: Model, probes: readonly Probe[], isRecalled: boolean, spentUsd: number): string {
  const rows = probes.map(({ name, usage }) => {
    const hit = usage.detail === "cache" ? formatPercent(usage.read / promptTokens(usage)) : "not reported";
    return `| ${[name, hit, promptTokens(usage), usage.read, usage.write + usage.longWrite].join(" | ")} |`;
  });
  return [
    `# Cache check: ${`${model.provider}, ${model.id}`.replace(/[^\w./:@, -]/g, "")}`,
    verdictOn(model, probes, isRecalled),
    ["| Request | Hit rate | Prompt tokens | Read | Written |", "| --- | --: | --: | --: | --: |", ...rows].join("\n"),
    `The model ${isRecalled ? "recalled" : "did not recall"} a word from the start of the prompt.${isRecalled ? "" : " Small models often fail that, so it counts only where the server gives no token counts."} Cost: ${formatUsd(model.prices && spentUsd)}.\n`,
  ].join("\n\n");
}

/** The calls are made up, so that the check does not depend on the model's will to make them. */
async function probe(conversation: Conversation, sender: Sender, signal: AbortSignal): Promise<string> {
  const { model } = sender.forecast();
  const nonce = randomUUID().slice(0, 8);
  const probes: Probe[] = [];
  const send = async (name: string, spec: Omit<RequestSpec, "forecast"> = { kind: "chat" }): Promise<string> => {
    const { blocks } = await sender.send({ ...spec, forecast: sender.forecast() }, { signal });
    const request = conversation.records.findLast((record) => record.type === "request");
    const usage = conversation.records.findLast((record) => record.type === "response")?.usage;
    if (signal.aborted || !request || !usage) throw new Error("The check was cancelled.");
    probes.push({
      name,
      usage,
      isIntact: request.lineage.type !== "broken",
      missed: recomputedTokens(request.reusableTokens, usage) >= NOISE_TOKENS,
    });
    return textIn(blocks);
  };
  const call = (id: string, text: string): void => {
    conversation.append({
      type: "assistant",
      blocks: [{ type: "call", id, name: TOOL.name, args: "{}" }],
      stop: "tools",
    });
    conversation.append({ type: "result", callId: id, tool: TOOL.name, text, isError: false });
  };
  say(conversation, `The nonce is ${nonce}. Reply "ok".\n${filler(firstTokens(model))}`);
  await send("First message");
  call("call_1", filler(RESULT_TOKENS));
  await send("With a tool's result");
  call("call_2", "That is all.");
  await send("With another");
  await send("Fork", { kind: "fork", ask: "Put a one-line summary inside <summary></summary> tags." });
  conversation.append({ type: "assistant", blocks: [{ type: "text", text: "ok" }], stop: "end" });
  say(conversation, "What is the nonce?");
  const isRecalled = (await send("Question")).includes(nonce);
  return report(model, probes, isRecalled, conversation.spentUsd);
}

/** Returns a Markdown report that holds no prompt text. */
export async function checkCache(services: Services, choice: Choice, signal: AbortSignal): Promise<string> {
  if (services.settings()["cache.retention"] === "off")
    throw new Error("Caching is switched off in simmer.cache.retention.");
  return inScratchConversation(services, choice, [TOOL], (conversation, sender) => probe(conversation, sender, signal));
}
