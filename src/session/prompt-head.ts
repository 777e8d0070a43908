// Writes a conversation's frozen head. After the first, each is a declared rewrite: the user has accepted its price,
// or the cache is cold and it costs nothing.
import { isDeepStrictEqual } from "node:util";
import { coldUsd, nextRequestUsd, type Forecast } from "../cache/forecast.ts";
import { ratesFor } from "../cache/prices.ts";
import type { Conversation } from "../log/conversation.ts";
import { sameModel, type Effort, type PromptHead, type Thinking } from "../log/prompt-head.ts";
import { digest } from "../util/text.ts";
import type { ModelName } from "../providers/registry.ts";
import { presetOf } from "../providers/presets.ts";
import type { Model } from "../providers/model.ts";
import { BUILT_IN_TOOLS } from "../tools/registry.ts";
import type { ContextNotes } from "./context/notes.ts";
import type { Host } from "./host.ts";
import type { Settings } from "./settings.ts";
import { systemPrompt } from "./context/system-prompt.ts";

const MAX_OUTPUT_TOKENS = 32_000;
const BUDGET_TOKENS: Record<Effort, number | undefined> = {
  default: undefined,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};

export interface Choice extends ModelName {
  effort: Effort;
}

export function defaultChoice({ provider, model, effort }: Settings): Choice {
  return { provider, model: model.trim() || (presetOf(provider).defaultModel ?? ""), effort };
}

export const choiceOf = ({ provider, model, thinking }: PromptHead): Choice => ({
  provider,
  model,
  effort: thinking.effort,
});

function thinkingOf({ thinking: style, efforts }: Model, wanted: Effort): Thinking {
  const effort = efforts.includes(wanted) ? wanted : "default";
  return { style, effort, ...(style === "budget" && { budgetTokens: BUDGET_TOKENS[effort] }) };
}

type ModelPart = Omit<PromptHead, "system" | "stated" | "tools">;

export function modelPart(model: Model, effort: Effort, settings: Settings): ModelPart {
  return {
    provider: model.provider,
    model: model.id,
    thinking: thinkingOf(model, effort),
    maxOutput: Math.min(model.maxOutput, MAX_OUTPUT_TOKENS, Math.floor(model.window / 4)),
    retention: settings["cache.retention"],
    serverCompaction: settings["compaction.serverSide"] && model.serverCompaction,
    acceptsImages: model.images,
    reasoningAfterRewrite: model.bindsReasoning ? "drop" : "keep",
  };
}

export interface SwitchPrice {
  tokens: number;
  /** The next request's input, with the change and without it. */
  usd: number | undefined;
  unchangedUsd: number | undefined;
}

export function priceOfSwitch(forecast: Forecast, model: Model): SwitchPrice {
  const { tokens, prompt } = forecast;
  const { retention } = prompt.head;
  const tier = retention === "off" ? undefined : model.caching === "markers" ? retention : "short";
  return {
    tokens,
    usd: coldUsd({ tokens, tier, rates: ratesFor(model, tokens) }),
    unchangedUsd: nextRequestUsd(forecast),
  };
}

export class PromptHeads {
  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
    private readonly briefing: ContextNotes,
  ) {}

  get choice(): Choice {
    const { head } = this.conversation.state.facts;
    return head ? choiceOf(head) : defaultChoice(this.host.settings());
  }

  /** What a rewrite would bring in that no note can. */
  get waiting(): "tools" | "settings" | undefined {
    const { head } = this.conversation.state.facts;
    if (!head) return undefined;
    const fresh = this.compose(choiceOf(head));
    if (JSON.stringify(fresh.tools) !== JSON.stringify(head.tools)) return "tools";
    return fresh.retention !== head.retention || fresh.serverCompaction !== head.serverCompaction
      ? "settings"
      : undefined;
  }

  /** Writes today's head for this choice, unless it is the one in force. */
  async adopt(choice: Choice): Promise<void> {
    const { conversation, host } = this;
    if (!choice.model) throw new Error(`Choose a model for ${host.models.provider(choice.provider).label} first.`);
    await Promise.all([host.models.learn(choice), host.mcp.ready(), this.briefing.refresh(true)]);
    const current = conversation.state.facts.head;
    const head = this.compose(choice);
    // A server-written summary can be sent only while its beta header is.
    if (current && sameModel(current, head) && conversation.prompt.messages[0]?.role === "native")
      head.serverCompaction = true;
    if (current && isDeepStrictEqual(asLogged(current), asLogged(head))) return;
    conversation.append({ type: "setup", setup: head, cause: causeOf(current, head) });
  }

  private compose(choice: Choice): PromptHead {
    const { host, briefing } = this;
    return {
      ...modelPart(host.models.describe(choice), choice.effort, host.settings()),
      system: systemPrompt(host, briefing.standing),
      stated: Object.fromEntries([...briefing.standing].map(([topic, text]) => [topic, digest(text)])),
      tools: [...BUILT_IN_TOOLS, ...host.mcp.tools].map(({ declaration }) => declaration),
    };
  }
}

/** Without its undefined fields. */
const asLogged = (head: PromptHead): unknown => JSON.parse(JSON.stringify(head));

function causeOf(current: PromptHead | undefined, next: PromptHead): "start" | "model" | "settings" | "tools" {
  if (!current) return "start";
  if (!sameModel(current, next)) return "model";
  return current.thinking.effort !== next.thinking.effort || current.retention !== next.retention
    ? "settings"
    : "tools";
}
