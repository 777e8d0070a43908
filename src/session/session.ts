// The core's only face: a method for each thing that a user can do with a conversation, its status, and its events.
// One activity runs at a time, and messages queue behind it.
import pLimit from "p-limit";
import type { Forecast } from "../cache/forecast.ts";
import { NO_PAUSES, type Pauses, type StillAway } from "../cache/return-odds.ts";
import type { ChainResult } from "../compaction/chain.ts";
import type { FileChange } from "../log/changes.ts";
import type { Mode } from "../log/content.ts";
import { READ_ONLY, type Conversation, type ConversationView } from "../log/conversation.ts";
import type { LogRecord, RecordOf } from "../log/records.ts";
import { readSubagentLog } from "../log/store.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Wait } from "../request/waiting.ts";
import { earlierPauses } from "../spending/accounts.ts";
import type { ServerStatus } from "../tools/mcp/server.ts";
import { unlessAborted } from "../util/async.ts";
import { messageOf } from "../util/errors.ts";
import { Journal } from "../workspace/journal.ts";
import { applyWorktree, type OnConflicts } from "../workspace/worktree/apply.ts";
import { createAgent, retire, type Agent } from "./agent.ts";
import { commandsFor } from "./commands.ts";
import { inventoryOf } from "./context/inventory.ts";
import type { Emit, SessionEvent } from "./events.ts";
import type { Host, Services } from "./host.ts";
import { toInput, toSubmission, type Submission } from "./input.ts";
import { Limits } from "./limits.ts";
import { Permissions } from "./permissions.ts";
import type { Choice } from "./prompt-head.ts";
import { quote, type Quote, type QuoteFor } from "./quote.ts";
import {
  AS_SUGGESTED,
  beforeLastRewind,
  goBack,
  revertFile,
  warnOfInterruptedRewind,
  type Chooser,
  type ConfirmRevert,
  type RewindOffer,
} from "./rewind.ts";
import { letCommandsRead, listRules, type ListedRule } from "./rules.ts";
import { BUILT_IN_COMMANDS, parseSlashCommand, type SlashCommand } from "./slash-commands.ts";
import { Subagents } from "./subagents.ts";
import { INTERRUPTED } from "./tool-runner.ts";
import { runTurn, type TurnEnd } from "./turn.ts";

export type Activity = "turn" | "compaction" | "rewind" | "change";

export interface SessionStatus {
  activity: Activity | undefined;
  summarising: boolean;
  keepsFullContext: boolean;
  /** What a request is waiting for, while it is. */
  wait: Wait | undefined;
  /** A turn was stopped or failed, or messages wait. */
  canResume: boolean;
  mode: Mode;
  /** The last reply is a plan that has not been taken up. */
  hasPlan: boolean;
  choice: Choice;
  /** A change that would break the prefix, and so waits for a cold cache. */
  waiting: "tools" | "settings" | undefined;
  capUsd: number | undefined;
  /** What counts against the cap. */
  countedUsd: number;
  jobs: { id: number; command: string }[];
  /** The record of the last rewind, while it can be undone. */
  undoableRewind: number | undefined;
}

interface MessageOptions {
  /** The message is saved, or the command is understood. An error before this has changed nothing. */
  onAccepted?: () => void;
}

const END_NOTICES: Partial<Record<TurnEnd, string>> = {
  length: "The reply reached the output limit and was cut off.",
  refusal: "The model declined to answer.",
};

export class Session {
  /** A host with several conversations says whether this is one that the user may come back to soon. */
  expectsUser: () => boolean = () => true;
  private readonly agent: Agent;
  private readonly journal: Journal;
  private readonly listeners = new Set<Emit>();
  /** Keeps messages in the order in which they were sent, however long their attachments take to read. */
  private readonly inOrder = pLimit(1);
  private running: { activity: Activity; done: Promise<unknown> } | undefined;
  /** Fires on Stop, for what runs and for what waits to. */
  private stopper = new AbortController();
  private wait: Wait | undefined;
  private pauses: Pauses = NO_PAUSES;
  private readonly learning: Promise<unknown>;

  constructor(
    private readonly conversation: Conversation,
    private readonly host: Host,
  ) {
    const journal = (this.journal = new Journal(conversation));
    const subagents = new Subagents();
    const emit: Emit = (event) => {
      this.emit(event);
    };
    const commands = commandsFor(conversation, host, emit);
    this.agent = createAgent({
      conversation,
      commands,
      emit,
      earlierPauses: () => this.pauses,
      expectsUser: () => this.running !== undefined || this.expectsUser(),
      services: host.services,
      limits: new Limits(conversation, host),
      permissions: new Permissions(conversation, host.services, commands),
      approve: (question, signal) => host.user.approve(question, signal),
      actorFor: ({ id }) => ({ journal, callId: id }),
      delegate: (...args) => subagents.delegate(this.agent, ...args),
    });
    conversation.onRecord((record) => {
      this.emit({ type: "recorded", record });
    });
    // Nothing waits for this, and without it the odds are those of users at large.
    this.learning = Promise.allSettled([this.learnPauses()]);
    if (!conversation.writable) return;
    warnOfInterruptedRewind(conversation);
    this.agent.tools.closeOpenCalls(INTERRUPTED);
    this.agent.idle?.watch();
  }

  get id(): string {
    return this.conversation.id;
  }

  get log(): ConversationView {
    return this.conversation;
  }

  get services(): Services {
    return this.host.services;
  }

  on(listener: Emit): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  status(): SessionStatus {
    const { conversation, agent, wait } = this;
    const activity = this.running?.activity;
    const hasWork = conversation.state.work.turnOpen || conversation.queue.size > 0;
    return {
      activity,
      wait,
      summarising: agent.compactor.summarising,
      keepsFullContext: agent.compactor.keepsFullContext,
      canResume: !activity && hasWork && conversation.writable,
      mode: agent.permissions.mode,
      hasPlan: !activity && conversation.writable && conversation.state.work.endsWithPlan,
      choice: agent.heads.choice,
      waiting: agent.heads.waiting,
      capUsd: agent.limits.capUsd,
      countedUsd: agent.limits.countedUsd,
      jobs: agent.commands.jobs.running.map(({ id, origin }) => ({ id, command: origin.command })),
      undoableRewind: conversation.state.work.undoableRewind?.id,
    };
  }

  /** For a caller that is about to ask the user for something which cannot be done while Simmer works. */
  assertIdle(): void {
    if (!this.conversation.writable) throw new Error(READ_ONLY);
    if (this.running) throw new Error("Simmer is working. Stop it first, or wait until it is done.");
  }

  /** The next request's prospects. Undefined until the first message has been sent. */
  forecast(): Forecast | undefined {
    return this.conversation.state.choices.head && this.agent.sender.forecast();
  }

  /** The price of that request, once the policy has shaped it. */
  quote(options: Omit<QuoteFor, "isMidTurn"> = {}): Quote {
    const { keepsFullContext } = this.agent.compactor;
    return quote(this.agent, {
      keepsFullContext,
      ...options,
      isMidTurn: this.running?.activity === "turn" && options.before === undefined,
    });
  }

  /** The chance that the user stays away, by their pauses here and elsewhere. */
  get stillAway(): StillAway {
    return this.agent.compactor.stillAway;
  }

  /** Holds off pruning and summaries until the end of the turn that runs, or else of the next. */
  keepFullContext(isKept: boolean): void {
    this.agent.compactor.keepsFullContext = isKept;
    this.emit({ type: "activityChanged" });
  }

  changedFiles(): FileChange[] {
    return this.journal.changedFiles;
  }

  /** What the records from `from` to before `to` changed. */
  changedBetween(from: number, to: number): FileChange[] {
    return this.journal.changedBetween(from, to);
  }

  /** A message as the user gave it. */
  submissionOf(message: number): Submission {
    const record = this.conversation.state.work.userMessages.find(({ id }) => id === message);
    if (!record) throw new Error("That message is no longer part of the conversation.");
    return toSubmission(record.input, this.conversation.blobs);
  }

  subagentRecords(name: string): Promise<LogRecord[]> {
    return readSubagentLog(this.conversation, name);
  }

  /** What may follow a slash. Skills are read again. */
  async commands(): Promise<SlashCommand[]> {
    const { notes } = this.agent;
    await notes.refresh(true);
    const skills = notes.skills.filter(
      (skill) => skill.isForUser && BUILT_IN_COMMANDS.every(({ name }) => name !== skill.name.toLowerCase()),
    );
    return [...BUILT_IN_COMMANDS, ...skills.map(({ name, description, hint }) => ({ name, description, hint }))];
  }

  /** What is loaded into the prompt, with the size of each part. */
  inventory(): Promise<string> {
    return inventoryOf(this.agent);
  }

  /** Takes what the user typed, a message or a slash command, and resolves when all that it started has ended. */
  async send(submission: Submission, { onAccepted }: MessageOptions = {}): Promise<TurnEnd> {
    const typed = parseSlashCommand(submission.text);
    const run = typed && BUILT_IN_COMMANDS.find(({ name }) => name === typed.name)?.prepare(this, typed.argument);
    const { signal } = this.stopper;
    if (!run) await this.enqueue(submission);
    onAccepted?.();
    if (!run) return signal.aborted ? "cancelled" : this.resume();
    if (submission.attachments?.length || submission.images?.length)
      this.emit({ type: "messageReturned", message: { ...submission, text: "" } });
    await run();
    return signal.aborted ? "cancelled" : "end";
  }

  /** Saves a message, to be sent at the next step. If this throws, nothing was saved. */
  enqueue(submission: Submission): Promise<void> {
    return this.inOrder(async () => {
      const { input, remarks } = await toInput(submission, this.agent);
      // From here on the conversation has a mode of its own, which no setting changes.
      if (!this.conversation.state.choices.mode) this.setMode(this.agent.permissions.mode);
      this.conversation.append({ type: "queued", input });
      for (const remark of remarks) this.report("warning", remark);
    });
  }

  /** Returns a queued message to the user, unless it has been sent meanwhile. */
  withdraw(queued: number): void {
    const record = this.conversation.queue.get(queued);
    if (!record) return;
    this.conversation.append({ type: "withdrawn", queued });
    this.emit({ type: "messageReturned", message: toSubmission(record.input, this.conversation.blobs) });
  }

  /** Works until the queue is empty and the model is done. It also picks up a turn that was stopped or failed. */
  async resume(): Promise<TurnEnd> {
    const { conversation, agent } = this;
    const { signal } = this.stopper;
    // What is running takes up the queue itself, or was stopped, which the waiting messages obey too.
    while (this.running) {
      const waiting = [...conversation.queue.keys()];
      await Promise.allSettled([this.running.done]);
      if (signal.aborted) return "cancelled";
      if (!waiting.some((id) => conversation.queue.has(id))) return "end";
    }
    if (conversation.queue.size === 0 && !conversation.state.work.turnOpen) return "end";
    return this.exclusively("turn", async () => {
      // A local server may take minutes to load a model, and only then tells its window.
      const learning = agent.services.models.learn(agent.heads.choice).then(() => true);
      if (!(await unlessAborted(learning, signal))) return "cancelled";
      await agent.heads.prepare(() => agent.sender.forecast());
      agent.limits.reset();
      void agent.services.workspace.sweep();
      const start = conversation.nextId;
      const end = await runTurn(agent, signal);
      agent.compactor.keepsFullContext = false;
      if (signal.aborted) await this.afterStop(start);
      const text = END_NOTICES[end];
      if (text) conversation.append({ type: "notice", level: "warning", text });
      return end;
    });
  }

  /** Switches from Plan to a mode that acts, and has the model go ahead. */
  carryOutPlan(mode: Mode): Promise<TurnEnd> {
    this.assertIdle();
    if (!this.status().hasPlan) throw new Error("There is no plan to carry out. Ask for one in Plan mode.");
    this.setMode(mode);
    return this.send({ text: "Carry out this plan." });
  }

  /** Ends whatever runs or waits to, with the jobs of this turn and no earlier ones. A rewind's question is only dismissed. */
  async stop(): Promise<void> {
    const { running, agent, stopper } = this;
    this.stopper = new AbortController();
    stopper.abort();
    await Promise.allSettled([running?.done, running?.activity !== "rewind" && agent.compactor.cancel()]);
  }

  stopJob(id: number): Promise<void> {
    return this.agent.commands.jobs.stop(id);
  }

  /** What a job has printed so far, whether it still runs or not. */
  jobOutput(id: number): Promise<string> {
    return this.agent.commands.jobs.outputOf(id);
  }

  async servers(): Promise<ServerStatus[]> {
    const { mcp } = this.host.services.tools;
    await mcp.ready();
    return mcp.statuses;
  }

  restartServer(name: string): Promise<void> {
    return this.host.services.tools.mcp.restart(name);
  }

  rules(): ListedRule[] {
    return listRules(this.host.services.workspace);
  }

  removeRules(rules: readonly ListedRule[]): void {
    this.host.services.workspace.grants.remove(rules.map(({ grant }) => grant));
  }

  /** For the whole workspace, and until the rule is removed. */
  async letCommandsRead(path: string): Promise<void> {
    const name = await letCommandsRead(this.host.services.workspace, path);
    this.report("info", `Sandboxed commands in this workspace can now read ${name}.`);
  }

  /** Waits for a running turn to end first. */
  async compact(focus?: string, cancel?: AbortSignal): Promise<ChainResult["type"]> {
    const { conversation, agent } = this;
    const signal = AbortSignal.any([this.stopper.signal, ...(cancel ? [cancel] : [])]);
    while (this.running && !signal.aborted) await unlessAborted(Promise.allSettled([this.running.done]), signal);
    if (signal.aborted) return "cancelled";
    return this.exclusively("compaction", async () => {
      const { head } = conversation.state.choices;
      agent.limits.reset();
      if (head && !(await agent.limits.mayContinue(head, signal))) return "cancelled";
      if (head) await agent.services.models.learn(head);
      const result = head ? await agent.compactor.compactNow(focus, signal) : "nothing";
      if (result === "nothing") this.report("info", "There is nothing to compact yet.");
      return result;
    });
  }

  /** Brings back the history that the last compaction replaced. */
  undoCompaction(): Promise<void> {
    return this.whileIdle("change", async () => {
      await this.agent.compactor.cancel();
      const checkpoint = this.conversation.state.compactions.checkpoints.at(-1);
      if (!checkpoint) throw new Error("There is no compaction to undo.");
      this.conversation.append({ type: "undo", checkpoint: checkpoint.id, keepsThinking: true });
    });
  }

  /** Takes back a message and all after it, with their files, as far as the user agrees. The message is returned. */
  async rewind(message: number): Promise<void> {
    const original = await this.rewindTo(message, "rewind");
    if (original) this.emit({ type: "messageReturned", message: original });
  }

  /** Rewinds to a message and sends another text in its place. Whatever goes wrong, that text is sent or returned. */
  async resend(message: number, text: string): Promise<TurnEnd> {
    const giveBack = (submission: Submission): void => {
      this.emit({ type: "messageReturned", message: submission });
    };
    const original = await this.rewindTo(message, "resend").catch((error: unknown) => {
      giveBack({ text });
      throw error;
    });
    if (!original) {
      giveBack({ text });
      return "cancelled";
    }
    let isAccepted = false;
    return this.send({ ...original, text }, { onAccepted: () => (isAccepted = true) }).finally(() => {
      if (!isAccepted) giveBack({ ...original, text });
    });
  }

  /** Puts one file back as it was before record `since`. It can be undone like any rewind. */
  revert(path: string, since: number, confirm: ConfirmRevert): Promise<void> {
    return this.whileIdle("rewind", () => revertFile(this.agent, this.journal, { path, since }, confirm));
  }

  /** For a new branch, whose files are a copy: a rewind that asks nothing. */
  async startBefore(message: number): Promise<void> {
    await this.goBack(message, "rewind", AS_SUGGESTED);
  }

  /** Brings its worktree's changes to the user's folder. True: none is left there. */
  applyWorktree(onConflicts: OnConflicts): Promise<boolean> {
    const { worktree } = this.services.workspace;
    if (!worktree) throw new Error("This conversation works in your own folder, so there is nothing to apply.");
    return this.whileIdle("change", async () => {
      const applied = await applyWorktree(worktree, this.conversation.blobs, onConflicts);
      if (applied) this.conversation.append({ type: "applied", ...applied });
      return applied?.left.length === 0;
    });
  }

  /** Notes the branches that try this conversation's task in several ways. */
  noteWays(ways: RecordOf<"tried">["ways"]): void {
    this.conversation.append({ type: "tried", ways });
  }

  async undoRewind(): Promise<void> {
    await this.goBack(beforeLastRewind(this.conversation.state.work), "undo");
  }

  /** Also brings in new tools and settings. The caller has shown the price. */
  setModel(choice: Choice): Promise<void> {
    return this.whileIdle("change", async () => {
      await this.agent.compactor.cancel();
      await this.agent.heads.adopt(choice);
    });
  }

  setMode(mode: Mode): void {
    this.conversation.append({ type: "mode", mode });
  }

  /** Null: none, whatever the setting says. */
  setCap(usd: number | null): void {
    this.conversation.append({ type: "cap", usd });
  }

  pin(message: number, pinned: boolean): void {
    this.conversation.append({ type: "pin", message, pinned });
  }

  rename(title: string): void {
    this.conversation.append({ type: "title", title });
  }

  /** Puts a line from the host into the chat. */
  report(level: RecordOf<"notice">["level"], text: string): void {
    this.conversation.tryToReport(level, text);
  }

  /** Resolves once no summary or keep-alive is under way in the background. */
  async settled(): Promise<void> {
    await this.learning;
    await this.agent.idle?.settled();
    await this.agent.compactor.finish();
  }

  async close(): Promise<void> {
    await this.stop();
    await Promise.all([retire(this.agent), this.agent.commands.close(), this.learning]);
    await this.host.services.workspace.release(this.journal);
    this.conversation.close();
  }

  private async learnPauses(): Promise<void> {
    const { workspace, stores } = this.host.services;
    this.pauses = await earlierPauses((await stores?.()) ?? [workspace.storage], this.id);
  }

  private async afterStop(start: number): Promise<void> {
    const { jobs } = this.agent.commands;
    await jobs.stopSince(start);
    if (jobs.running.length > 0 && this.conversation.state.choices.head)
      this.conversation.append({
        type: "note",
        text: "The user stopped that turn. The jobs of earlier turns still run.",
      });
  }

  private async rewindTo(message: number, purpose: RewindOffer["purpose"]): Promise<Submission | undefined> {
    const original = this.submissionOf(message);
    return (await this.goBack(message, purpose)) ? original : undefined;
  }

  private goBack(to: number, purpose: RewindOffer["purpose"], user: Chooser = this.host.user): Promise<boolean> {
    const { signal } = this.stopper;
    return this.whileIdle("rewind", () => goBack(this.agent, this.journal, user, { to, purpose, signal }));
  }

  /** A rewrite must not fall inside a step. */
  private async whileIdle<Result>(activity: Activity, work: () => Promise<Result>): Promise<Result> {
    this.assertIdle();
    return this.exclusively(activity, work);
  }

  private exclusively<Result>(activity: Activity, work: () => Promise<Result>): Promise<Result> {
    const done = work()
      .catch((error: unknown) => {
        if (activity === "turn" || activity === "compaction")
          this.conversation.tryToReport(
            "error",
            messageOf(error),
            error instanceof ProviderError ? error.remedy : undefined,
          );
        throw error;
      })
      .finally(() => {
        this.running = undefined;
        this.emit({ type: "activityChanged" });
      });
    this.running = { activity, done };
    this.emit({ type: "activityChanged" });
    return done;
  }

  private emit(event: SessionEvent): void {
    if (event.type === "waiting") this.wait = event.wait;
    for (const listener of this.listeners) listener(event);
  }
}
