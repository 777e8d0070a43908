import { flatReadsWarning } from "../cache/verdict.ts";
import type { Forecast } from "../cache/forecast.ts";
import { hasExpired } from "../cache/lifetime.ts";
import { Compactor } from "../compaction/controller.ts";
import { IdleKeeper } from "../compaction/idle-keeper.ts";
import { Summariser } from "../compaction/summariser.ts";
import type { Call, Mode } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { messageOf } from "../util/errors.ts";
import { opening } from "../util/text.ts";
import { Sender, type Answer, type Retry } from "../request/sender.ts";
import { Jobs } from "../workspace/commands/jobs.ts";
import type { Outcome } from "../tools/tool.ts";
import { ContextNotes } from "./context/notes.ts";
import { CommandChanges } from "./command-changes.ts";
import { Limits } from "./limits.ts";
import type { Host } from "./host.ts";
import { runTurn, type TurnEnd } from "./loop.ts";
import { PromptHeads } from "./prompt-head.ts";
import { Subagents } from "./subagents.ts";
import { ToolRunner } from "./tool-runner.ts";

const TITLE_LENGTH = 60;

/** Wires one conversation's parts to the loop's steps. A subagent has its own, with its parent's mode and guard. */
export class Engine {
  readonly sender: Sender;
  readonly summariser: Summariser;
  readonly compactor: Compactor;
  readonly briefing: ContextNotes;
  readonly heads: PromptHeads;
  readonly guard: Limits;
  readonly jobs: Jobs;
  readonly idle: IdleKeeper | undefined;
  /** The wait before the next attempt, while there is one. */
  retry: Retry | undefined;
  private readonly tools: ToolRunner;
  private readonly commandChanges: CommandChanges;

  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
    private readonly parent?: Engine,
  ) {
    const onChange = (): void => {
      host.emit({ type: "status" });
    };
    this.sender = new Sender(conversation, host.models);
    const context = {
      conversation,
      sender: this.sender,
      settings: host.settings,
      onRetry: (retry: Retry): void => {
        this.showRetry(retry);
      },
      onChange: (): void => {
        this.idle?.schedule();
        this.showRetry(undefined);
      },
    };
    this.summariser = new Summariser(context);
    this.compactor = new Compactor(context, this.summariser);
    this.guard = parent?.guard ?? new Limits(conversation, host);
    this.idle = parent ? undefined : new IdleKeeper(context, this.summariser, () => !this.guard.capReached);
    this.briefing = new ContextNotes(conversation, host);
    this.heads = new PromptHeads(conversation, host, this.briefing);
    this.jobs = new Jobs(
      () => ({ path: host.shell, cwd: host.workspace.cwd, environment: host.environment }),
      onChange,
    );
    this.commandChanges = parent?.commandChanges ?? new CommandChanges(conversation, host);
    const subagents = new Subagents(conversation, host, (...args) => this.runSubagent(...args));
    this.tools = new ToolRunner({
      conversation,
      host,
      jobs: this.jobs,
      commandChanges: this.commandChanges,
      mode: (): Mode => this.mode,
      delegate: (...args): Promise<Outcome> =>
        parent ? Promise.reject(new Error("A subagent cannot start another.")) : subagents.delegate(...args),
    });
  }

  get mode(): Mode {
    return this.parent?.mode ?? this.conversation.state.facts.mode ?? this.host.settings().mode;
  }

  /** Mends what a crash or a failed write left open. */
  recover(): void {
    this.tools.closeOpenCalls({
      text: "Interrupted before it finished. It may or may not have taken effect.",
      isError: true,
    });
  }

  async turn(signal: AbortSignal, keepsFullContext: boolean): Promise<TurnEnd> {
    const { conversation, compactor } = this;
    await this.begin();
    return runTurn(
      {
        conversation,
        admit: () => this.admit(),
        mayContinue: () => this.guard.mayContinue(signal),
        fit: () => compactor.beforeStep(signal, keepsFullContext),
        ask: (forecast) => this.ask(forecast, signal),
        recoverFromOverflow: () => compactor.recoverFromOverflow(signal),
        run: (calls) => this.run(calls, signal),
      },
      signal,
    );
  }

  async dispose(): Promise<void> {
    this.idle?.pause();
    await Promise.all([this.summariser.cancel(), this.idle?.settled(), this.jobs.stopAll()]);
    if (!this.parent) await this.commandChanges.dispose();
  }

  private async begin(): Promise<void> {
    const { conversation, heads, host } = this;
    const started = conversation.state.facts.head !== undefined;
    if (started) await host.models.learn(heads.choice);
    if (!started || (!this.parent && hasExpired(this.sender.forecast().warmth))) await heads.adopt(heads.choice);
    this.recover();
    if (conversation.queue.size === 0) await this.briefing.refresh(true);
    if (!this.parent) this.guard.reset();
  }

  private async admit(): Promise<void> {
    const { conversation, briefing } = this;
    if (conversation.queue.size > 0) await briefing.refresh(true);
    await briefing.appendNotes(this.mode, this.jobs.running);
    for (const { id, input } of conversation.queue.values()) {
      if (!conversation.state.facts.title)
        conversation.append({ type: "title", title: opening(input.text, TITLE_LENGTH) || "Attachment" });
      conversation.append({ type: "user", input, queued: id });
    }
    // Providers refuse a prompt that ends with the model's own words.
    if (conversation.state.projection.messages.at(-1)?.role === "assistant") {
      conversation.append({ type: "note", text: "Your last reply was stopped. The user asks you to continue." });
    }
  }

  private async ask(forecast: Forecast, signal: AbortSignal): Promise<Answer> {
    this.idle?.pause();
    try {
      const answer = await this.sender.send(
        { kind: "chat", forecast },
        {
          signal,
          onDelta: (delta) => {
            this.host.emit({ type: "delta", delta });
          },
          onRequest: () => {
            if (this.retry) this.showRetry(undefined);
          },
          onRetry: (retry) => {
            this.showRetry(retry);
          },
        },
      );
      const warning = flatReadsWarning(this.conversation.state.trail.chats, forecast.model);
      if (warning) this.conversation.append({ type: "notice", level: "warning", text: warning });
      return answer;
    } finally {
      this.retry = undefined;
      this.idle?.watch();
    }
  }

  private async run(calls: readonly Call[], signal: AbortSignal): Promise<void> {
    const results = await this.tools.runAll(calls, signal);
    for (const [call, result] of results) this.guard.observe(call, result);
    if (results.some(([, { seen, changes }]) => seen ?? changes)) await this.briefing.refresh(false);
  }

  private showRetry(retry: Retry | undefined): void {
    this.retry = retry;
    this.host.emit({ type: "status" });
  }

  private async runSubagent(
    child: Conversation,
    host: Host,
    prompt: string,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const engine = new Engine(child, host, this);
    try {
      engine.tools.closeOpenCalls({ text: "The main agent handles this call." });
      child.append({ type: "queued", input: { text: prompt, attachments: [], images: [] } });
      const end = await engine.turn(signal, false);
      return end === "end" ? undefined : `The subagent did not finish: ${end}.`;
    } catch (error) {
      return `The subagent failed: ${messageOf(error)}`;
    } finally {
      await engine.dispose();
    }
  }
}
