import { flatReadsWarning } from "../cache/flat-reads.ts";
import type { Outlook } from "../cache/outlook.ts";
import { hasExpired } from "../cache/warmth.ts";
import { Compactor } from "../compaction/controller.ts";
import { IdleKeeper } from "../compaction/idle-keeper.ts";
import { Summariser } from "../compaction/summariser.ts";
import type { Call, Mode } from "../conversation/content.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { messageOf } from "../conversation/errors.ts";
import { opening } from "../conversation/text.ts";
import { Sender, type Answer, type Retry } from "../request/sender.ts";
import { Jobs } from "../tools/shell/jobs.ts";
import type { Outcome } from "../tools/tool.ts";
import { Briefing } from "./briefing.ts";
import { CommandChanges } from "./command-changes.ts";
import { Guard } from "./guard.ts";
import type { Host } from "./host.ts";
import { runTurn, type TurnEnd } from "./loop.ts";
import { SetupKeeper } from "./setup.ts";
import { Subagents } from "./subagents.ts";
import { ToolRunner } from "./tool-runner.ts";

const TITLE_LENGTH = 60;

/** Wires one conversation's parts to the loop's steps. A subagent has its own, with its parent's mode and guard. */
export class Engine {
  readonly sender: Sender;
  readonly summariser: Summariser;
  readonly compactor: Compactor;
  readonly briefing: Briefing;
  readonly setups: SetupKeeper;
  readonly guard: Guard;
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
    this.sender = new Sender(conversation, host.directory);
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
    this.guard = parent?.guard ?? new Guard(conversation, host);
    this.idle = parent ? undefined : new IdleKeeper(context, this.summariser, () => !this.guard.capReached);
    this.briefing = new Briefing(conversation, host);
    this.setups = new SetupKeeper(conversation, host, this.briefing);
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
        ask: (outlook) => this.ask(outlook, signal),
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
    const { conversation, setups, host } = this;
    const started = conversation.state.facts.setup !== undefined;
    if (started) await host.directory.learn(setups.choice);
    if (!started || (!this.parent && hasExpired(this.sender.outlook().warmth))) await setups.adopt(setups.choice);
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

  private async ask(outlook: Outlook, signal: AbortSignal): Promise<Answer> {
    this.idle?.pause();
    try {
      const answer = await this.sender.send(
        { kind: "chat", outlook },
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
      const warning = flatReadsWarning(this.conversation.state.trail.chats, outlook.model);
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
