// Writes a conversation's frozen setup. After the first, each is a declared rewrite: the user has accepted its price,
// or the cache is cold and it costs nothing.
import { isDeepStrictEqual } from "node:util";
import { coldUsd, nextRequestUsd, type Outlook } from "../cache/outlook.ts";
import { ratesFor } from "../cache/prices.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { sameModel, type Effort, type Setup, type Thinking } from "../conversation/setup.ts";
import { digest } from "../conversation/text.ts";
import type { ModelName } from "../providers/directory.ts";
import { endpointOf } from "../providers/endpoints.ts";
import type { Model } from "../providers/model.ts";
import { BUILT_IN_TOOLS } from "../tools/built-in.ts";
import type { Briefing } from "./briefing.ts";
import type { Host } from "./host.ts";
import type { Settings } from "./settings.ts";
import { systemPrompt } from "./system-prompt.ts";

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
  return { provider, model: model.trim() || (endpointOf(provider).defaultModel ?? ""), effort };
}

export const choiceOf = ({ provider, model, thinking }: Setup): Choice => ({
  provider,
  model,
  effort: thinking.effort,
});

function thinkingOf({ thinking: style, efforts }: Model, wanted: Effort): Thinking {
  const effort = efforts.includes(wanted) ? wanted : "default";
  return { style, effort, ...(style === "budget" && { budgetTokens: BUDGET_TOKENS[effort] }) };
}

type ModelPart = Omit<Setup, "system" | "stated" | "tools">;

export function modelPart(model: Model, effort: Effort, settings: Settings): ModelPart {
  const { dialect } = endpointOf(model.provider);
  const bindsReasoning = dialect === "anthropic" || dialect === "openai" || /claude/i.test(model.id);
  return {
    provider: model.provider,
    model: model.id,
    thinking: thinkingOf(model, effort),
    maxOutput: Math.min(model.maxOutput, MAX_OUTPUT_TOKENS, Math.floor(model.window / 4)),
    retention: settings["cache.retention"],
    serverCompaction: settings["compaction.serverSide"] && model.serverCompaction,
    acceptsImages: model.images,
    reasoningAfterRewrite: bindsReasoning ? "drop" : "keep",
  };
}

export interface SwitchPrice {
  tokens: number;
  /** The next request's input, with the change and without it. */
  usd: number | undefined;
  unchangedUsd: number | undefined;
}

export function priceOfSwitch(outlook: Outlook, model: Model): SwitchPrice {
  const { tokens, prompt } = outlook;
  const { retention } = prompt.setup;
  const tier = retention === "off" ? undefined : model.caching === "markers" ? retention : "short";
  return {
    tokens,
    usd: coldUsd({ tokens, tier, rates: ratesFor(model, tokens) }),
    unchangedUsd: nextRequestUsd(outlook),
  };
}

export class SetupKeeper {
  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
    private readonly briefing: Briefing,
  ) {}

  get choice(): Choice {
    const { setup } = this.conversation.state.facts;
    return setup ? choiceOf(setup) : defaultChoice(this.host.settings());
  }

  /** What a rewrite would bring in that no note can. */
  get waiting(): "tools" | "settings" | undefined {
    const { setup } = this.conversation.state.facts;
    if (!setup) return undefined;
    const fresh = this.compose(choiceOf(setup));
    if (JSON.stringify(fresh.tools) !== JSON.stringify(setup.tools)) return "tools";
    return fresh.retention !== setup.retention || fresh.serverCompaction !== setup.serverCompaction
      ? "settings"
      : undefined;
  }

  /** Writes today's setup for this choice, unless it is the one in force. */
  async adopt(choice: Choice): Promise<void> {
    const { conversation, host } = this;
    if (!choice.model) throw new Error(`Choose a model for ${endpointOf(choice.provider).label} first.`);
    await Promise.all([host.directory.learn(choice), host.mcp.ready(), this.briefing.refresh(true)]);
    const current = conversation.state.facts.setup;
    const setup = this.compose(choice);
    // A server-written summary can be sent only while its beta header is.
    if (current && sameModel(current, setup) && conversation.prompt.messages[0]?.role === "native")
      setup.serverCompaction = true;
    if (current && isDeepStrictEqual(asLogged(current), asLogged(setup))) return;
    conversation.append({ type: "setup", setup, cause: causeOf(current, setup) });
  }

  private compose(choice: Choice): Setup {
    const { host, briefing } = this;
    return {
      ...modelPart(host.directory.describe(choice), choice.effort, host.settings()),
      system: systemPrompt(host, briefing.standing),
      stated: Object.fromEntries([...briefing.standing].map(([topic, text]) => [topic, digest(text)])),
      tools: [...BUILT_IN_TOOLS, ...host.mcp.tools].map(({ declaration }) => declaration),
    };
  }
}

/** Without its undefined fields. */
const asLogged = (setup: Setup): unknown => JSON.parse(JSON.stringify(setup));

function causeOf(current: Setup | undefined, next: Setup): "start" | "model" | "settings" | "tools" {
  if (!current) return "start";
  if (!sameModel(current, next)) return "model";
  return current.thinking.effort !== next.thinking.effort || current.retention !== next.retention
    ? "settings"
    : "tools";
}
