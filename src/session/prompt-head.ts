// Writes a conversation's frozen head. After the first, each is a declared rewrite: the user has accepted its price,
// or the cache is cold and it costs nothing.
import { isDeepStrictEqual } from "node:util";
import type { Forecast } from "../cache/forecast.ts";
import { hasExpired } from "../cache/lifetime.ts";
import type { Conversation } from "../log/conversation.ts";
import { sameModel, type Effort, type PromptHead, type Thinking } from "../log/prompt-head.ts";
import type { NewRecord } from "../log/records.ts";
import type { Model } from "../providers/model.ts";
import { hasPreset, presetOf } from "../providers/presets.ts";
import type { ModelName } from "../providers/registry.ts";
import { isMcpName } from "../tools/mcp/names.ts";
import { digest } from "../util/text.ts";
import type { ContextNotes } from "./context/notes.ts";
import { systemPrompt } from "./context/system-prompt.ts";
import type { Services } from "./host.ts";
import type { Settings } from "./settings.ts";

/** Thinking counts as output, and the highest efforts need room for it. */
const outputFor = (effort: Effort): number => (effort === "xhigh" || effort === "max" ? 64_000 : 32_000);
/** Less leaves no room for work beside the system prompt and tools. */
const SMALLEST_USEFUL_WINDOW = 12_000;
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
  return {
    provider,
    model: model.trim() || ((hasPreset(provider) ? presetOf(provider).defaultModel : undefined) ?? ""),
    effort,
  };
}

const choiceOf = ({ provider, model, thinking }: PromptHead): Choice => ({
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
  const thinking = thinkingOf(model, effort);
  return {
    provider: model.provider,
    model: model.id,
    thinking,
    maxOutput: Math.min(model.maxOutput, outputFor(thinking.effort), Math.floor(model.window / 4)),
    retention: settings["cache.retention"],
    serverCompaction: settings["compaction.serverSide"] && model.serverCompaction,
    acceptsImages: model.images,
    reasoningAfterRewrite: model.bindsReasoning ? "drop" : "keep",
  };
}

export class PromptHeads {
  constructor(
    private readonly conversation: Conversation,
    private readonly services: Services,
    private readonly notes: ContextNotes,
  ) {}

  get choice(): Choice {
    const { head } = this.conversation.state.choices;
    return head ? choiceOf(head) : defaultChoice(this.services.settings());
  }

  /** What a rewrite would bring in that no note can. */
  get waiting(): "tools" | "settings" | undefined {
    const head = this.frozen;
    if (!head) return undefined;
    const fresh = this.compose(choiceOf(head));
    const ownTools = ({ tools }: PromptHead): string => JSON.stringify(tools.filter(({ name }) => !isMcpName(name)));
    if (ownTools(fresh) !== ownTools(head)) return "tools";
    return fresh.retention !== head.retention || fresh.serverCompaction !== head.serverCompaction
      ? "settings"
      : undefined;
  }

  /** Before a turn. Once the cache has expired, changes that were waiting cost nothing. */
  async prepare(forecast: () => Forecast): Promise<void> {
    if (!this.frozen || hasExpired(forecast().warmth)) await this.adopt(this.choice);
  }

  /** Writes today's head for this choice, unless it is the one in force. */
  async adopt(choice: Choice): Promise<void> {
    const { conversation, services } = this;
    if (!choice.model) throw new Error(`Choose a model for ${services.models.provider(choice.provider).label} first.`);
    await Promise.all([services.models.learn(choice), services.tools.ready(), this.notes.refresh(true)]);
    const setup = this.setupFor(this.compose(choice));
    if (!setup) return;
    conversation.append(setup);
    const { window } = services.models.describe(choice);
    const advice = services.models.provider(choice.provider).windowAdvice ?? "Load it with a larger one.";
    if (window < SMALLEST_USEFUL_WINDOW)
      conversation.tryToReport(
        "warning",
        `${choice.model} has a window of ${window.toLocaleString("en")} tokens, too small for real work. ${advice}`,
      );
  }

  /** What `adopt` would write for a choice, or else `prepare`. It reads no file, so it takes the instructions to stand. */
  expected(choice: Choice | undefined, { warmth, prompt }: Forecast): NewRecord<"setup"> | undefined {
    if (!choice && !hasExpired(warmth)) return undefined;
    const { system, stated, tools } = prompt.head;
    const fresh = this.compose(choice ?? this.choice);
    return this.setupFor({ ...fresh, system, stated, ...(this.waiting !== "tools" && { tools }) });
  }

  /** A model may be chosen before the first message. Until the prompt has begun, its head can still change for nothing. */
  private get frozen(): PromptHead | undefined {
    const { records, state } = this.conversation;
    return records.some(({ type }) => type === "user" || type === "note") ? state.choices.head : undefined;
  }

  private setupFor(head: PromptHead): NewRecord<"setup"> | undefined {
    const { conversation } = this;
    const current = conversation.state.choices.head;
    // A server-written summary can be sent only while its beta header is.
    if (current && sameModel(current, head) && conversation.prompt.messages[0]?.role === "native")
      head.serverCompaction = true;
    if (current && isSame(current, head)) return undefined;
    return { type: "setup", setup: head, cause: causeOf(this.frozen, head) };
  }

  private compose(choice: Choice): PromptHead {
    const { services, notes } = this;
    return {
      ...modelPart(services.models.describe(choice), choice.effort, services.settings()),
      system: systemPrompt(services, notes.standing),
      stated: Object.fromEntries([...notes.standing].map(([topic, text]) => [topic, digest(text)])),
      tools: services.tools.declarations,
    };
  }
}

/** Without its undefined fields. */
const asLogged = (head: PromptHead): unknown => JSON.parse(JSON.stringify(head));

const isSame = (one: PromptHead, other: PromptHead): boolean => isDeepStrictEqual(asLogged(one), asLogged(other));

function causeOf(current: PromptHead | undefined, next: PromptHead): NewRecord<"setup">["cause"] {
  if (!current) return "start";
  if (!sameModel(current, next)) return "model";
  if (isSame({ ...current, retention: next.retention }, next)) return "retention";
  return current.thinking.effort !== next.thinking.effort || current.retention !== next.retention
    ? "settings"
    : "tools";
}
