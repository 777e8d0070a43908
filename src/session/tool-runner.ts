import pLimit from "p-limit";
import type { Call } from "../log/content.ts";
import type { RecordOf } from "../log/records.ts";
import { Denied, questionFor, type Action } from "../tools/approval/rules.ts";
import type { Outcome, ToolContext } from "../tools/tool.ts";
import { unlessAborted } from "../util/async.ts";
import { messageOf } from "../util/errors.ts";
import { resultLimit } from "../util/limits.ts";
import { cutMiddle, opening } from "../util/text.ts";
import type { Jobs } from "../workspace/commands/jobs.ts";
import type { Edited } from "../workspace/edit.ts";
import { isWithin } from "../workspace/paths.ts";
import type { CommandWatch } from "../workspace/workspace.ts";
import type { AgentOptions } from "./agent.ts";
import { userSkillsFolder } from "./context/skills.ts";

const CANCELLED = "Cancelled by the user.";
const MAX_AT_ONCE = 8;
/** Of a command, in the journal. */
const DURING_LENGTH = 1000;

/** For a call that a crash or a failed write left open. */
export const INTERRUPTED: Outcome = {
  text: "Interrupted before it finished. It may or may not have taken effect.",
  isError: true,
};

export interface FinishedCall {
  call: Call;
  result: RecordOf<"result">;
  changedFiles: boolean;
}

/** Gives every call exactly one result, in the order of the calls. */
export class ToolRunner {
  constructor(
    private readonly agent: AgentOptions,
    private readonly jobs: Jobs,
  ) {}

  async runAll(calls: readonly Call[], signal: AbortSignal): Promise<FinishedCall[]> {
    const finished: FinishedCall[] = [];
    const limit = pLimit(MAX_AT_ONCE);
    for (const batch of this.batches(calls)) {
      const running = batch.map((call) => {
        const { journal } = this.agent.actorFor(call);
        return { call, journal, changesBefore: journal.count, outcome: limit(() => this.run(call, signal)) };
      });
      for (const { call, journal, changesBefore, outcome } of running)
        finished.push({ call, result: this.log(call, await outcome), changedFiles: journal.count > changesBefore });
    }
    return finished;
  }

  /** For calls that this conversation will never see the end of. */
  closeOpenCalls(outcome: Outcome): void {
    for (const call of this.agent.conversation.state.projection.openCalls) this.log(call, outcome);
  }

  /** Neighbours that only look run together. Anything that acts runs alone, so that order is kept. */
  private batches(calls: readonly Call[]): Call[][] {
    const batches: Call[][] = [];
    let joinable = false;
    for (const call of calls) {
      const concurrent = this.agent.services.tools.find(call.name)?.concurrent ?? false;
      if (concurrent && joinable) batches.at(-1)?.push(call);
      else batches.push([call]);
      joinable = concurrent;
    }
    return batches;
  }

  private async run(call: Call, signal: AbortSignal): Promise<Outcome> {
    try {
      signal.throwIfAborted();
      if (call.malformed)
        throw new Error(
          "Not run: the arguments were cut off or not valid JSON. Call it again, with less content if need be.",
        );
      const tool = this.agent.services.tools.find(call.name);
      if (!tool) throw new Error(`The tool ${call.name} is not available.`);
      return await tool.run(JSON.parse(call.args), this.contextFor(call, signal));
    } catch (error) {
      if (signal.aborted) return { text: CANCELLED, isError: true, halted: "cancelled" };
      return { text: messageOf(error), isError: true, ...(error instanceof Denied && { halted: "denied" }) };
    }
  }

  private get limit(): number {
    const { services, conversation } = this.agent;
    return resultLimit(services.models.describe(conversation.head).window);
  }

  private contextFor(call: Call, signal: AbortSignal): ToolContext {
    const { conversation, services, emit, actorFor, delegate } = this.agent;
    const { workspace, diagnostics, ripgrep } = services;
    return {
      conversation,
      workspace,
      ripgrep,
      signal,
      jobs: this.jobs,
      limit: this.limit,
      permit: (action) => this.permit(action, call, signal),
      onOutput: (text): void => {
        emit({ type: "printed", callId: call.id, text });
      },
      editFile: (path, revise): Promise<Edited> => {
        const edit = (): Promise<Edited> => workspace.edit(actorFor(call), path, revise);
        return diagnostics ? diagnostics.around(path, edit) : edit();
      },
      watchFiles: async (during, writes): Promise<CommandWatch> => {
        // The first look at a large workspace takes seconds, and Stop does not wait for it.
        const starting = workspace.watch({ ...actorFor(call), during: opening(during, DURING_LENGTH), writes });
        await unlessAborted(starting, signal);
        if (signal.aborted) void starting.then(({ end }) => end());
        signal.throwIfAborted();
        return starting;
      },
      delegate: (prompt, forked) =>
        delegate?.(call, prompt, forked, signal) ?? Promise.reject(new Error("A subagent cannot start another.")),
    };
  }

  private async permit(action: Action, call: Call, signal: AbortSignal): Promise<void> {
    const { services, mode, approve } = this.agent;
    const question = await questionFor(action, {
      mode: mode(),
      rules: services.settings().alwaysAllow,
      posixShell: this.jobs.hasPosixShell,
      isSkillFile: (path) => isWithin(userSkillsFolder(services), path),
    });
    const answer = question && !signal.aborted ? await approve({ ...question, callId: call.id }, signal) : undefined;
    signal.throwIfAborted();
    if (answer?.allowed === false)
      throw new Denied(`The user rejected this${answer.reason ? `: ${answer.reason}` : "."}`);
    if (answer?.always && question?.rule) await services.addRule(question.rule);
  }

  private log(call: Call, { text: raw, isError = false, ...rest }: Outcome): RecordOf<"result"> {
    const { conversation } = this.agent;
    const whole = raw.trim() ? raw.toWellFormed() : "[No output.]";
    const text = cutMiddle(whole, this.limit, `recall address ${conversation.nextId} has the whole output.`);
    return conversation.append({
      type: "result",
      callId: call.id,
      tool: call.name,
      text,
      isError,
      ...rest,
      ...(text !== whole && { whole: conversation.blobs.put(whole) }),
    });
  }
}
