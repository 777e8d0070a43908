// The parts that carry on one conversation. The main agent has a set, and so has each subagent.
import type { Pauses } from "../cache/return-odds.ts";
import { Compactor, type CompactorContext } from "../compaction/compactor.ts";
import { IdleTimer } from "../compaction/idle-timer.ts";
import type { Call } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { Sender } from "../request/sender.ts";
import type { Approve } from "../tools/approval/rules.ts";
import type { Outcome } from "../tools/tool.ts";
import type { Commands } from "../workspace/commands/commands.ts";
import type { Actor } from "../workspace/journal.ts";
import { ContextNotes } from "./context/notes.ts";
import type { Emit } from "./events.ts";
import type { Services } from "./host.ts";
import type { Limits } from "./limits.ts";
import type { Permissions } from "./permissions.ts";
import { PromptHeads } from "./prompt-head.ts";
import { ToolRunner } from "./tool-runner.ts";

/** What the main agent and its subagents have in common. */
export interface Shared {
  services: Services;
  limits: Limits;
  permissions: Permissions;
  commands: Commands;
  earlierPauses: () => Pauses;
}

export interface AgentOptions extends Shared {
  conversation: Conversation;
  approve: Approve;
  emit: Emit;
  /** Under whose name a call's changes to files are journalled. */
  actorFor: (call: Call) => Actor;
  /** Only the main agent has it. */
  delegate?: (call: Call, prompt: string, forked: boolean, signal: AbortSignal) => Promise<Outcome>;
  inheritedTokens?: number;
  /** Whether the user may be expected back here, so that keeping the cache warm can pay. */
  expectsUser?: () => boolean;
}

export interface Agent extends AgentOptions {
  sender: Sender;
  compactor: Compactor;
  /** Only the main agent waits for a user. */
  idle: IdleTimer | undefined;
  notes: ContextNotes;
  heads: PromptHeads;
  tools: ToolRunner;
}

export function createAgent(options: AgentOptions): Agent {
  const { conversation, services, limits, emit, earlierPauses, inheritedTokens = 0 } = options;
  const sender = new Sender(conversation, services.models);
  const context: CompactorContext = {
    conversation,
    sender,
    inheritedTokens,
    earlierPauses,
    settings: services.settings,
    nameOf: (path) => services.workspace.paths.nameOf(path),
    onWait: (wait) => {
      emit({ type: "waiting", wait });
    },
    onChange: () => {
      idle?.schedule();
      emit({ type: "summaryChanged" });
    },
  };
  const compactor = new Compactor(context);
  const idle =
    options.delegate &&
    new IdleTimer(
      context,
      compactor,
      (usd) => options.expectsUser?.() === true && limits.countedUsd + usd < (limits.capUsd ?? Infinity),
    );
  const notes = new ContextNotes(conversation, services);
  const heads = new PromptHeads(conversation, services, notes);
  return { ...options, sender, compactor, idle, notes, heads, tools: new ToolRunner(options) };
}

/** Ends all that an agent still does in the background. */
export async function retire({ idle, compactor }: Agent): Promise<void> {
  idle?.pause();
  await Promise.all([compactor.cancel(), idle?.settled()]);
}
