import type { Call, Mode } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { messageOf } from "../util/errors.ts";
import type { RecordOf } from "../log/records.ts";
import { cutMiddle } from "../util/text.ts";
import { Denied, questionFor, type Action } from "../tools/approval/rules.ts";
import { BUILT_IN_TOOLS } from "../tools/registry.ts";
import { isWithin } from "../workspace/paths.ts";
import { resultLimit } from "../util/limits.ts";
import type { Jobs } from "../workspace/commands/jobs.ts";
import { isPosixShell } from "../workspace/commands/launch.ts";
import type { Outcome, Tool, ToolContext } from "../tools/tool.ts";
import type { CommandChanges } from "./command-changes.ts";
import type { Host } from "./host.ts";
import { userSkillsFolder } from "./context/skills.ts";

const CANCELLED = "Cancelled by the user.";

interface Surroundings {
  conversation: Conversation;
  host: Host;
  jobs: Jobs;
  commandChanges: CommandChanges;
  mode: () => Mode;
  delegate: (call: Call, prompt: string, forked: boolean, signal: AbortSignal) => Promise<Outcome>;
}

/** Gives every call exactly one result, in the order of the calls. */
export class ToolRunner {
  constructor(private readonly surroundings: Surroundings) {}

  async runAll(calls: readonly Call[], signal: AbortSignal): Promise<[Call, RecordOf<"result">][]> {
    const results: [Call, RecordOf<"result">][] = [];
    for (const batch of this.batches(calls)) {
      const running = batch.map((call) => [call, this.run(call, signal)] as const);
      for (const [call, outcome] of running) results.push([call, this.log(call, await outcome)]);
    }
    return results;
  }

  /** For calls that this conversation will never see the end of. */
  closeOpenCalls(outcome: Outcome): void {
    for (const call of this.surroundings.conversation.state.projection.openCalls) this.log(call, outcome);
  }

  private toolFor({ name }: Call): Tool | undefined {
    const named = ({ declaration }: Tool): boolean => declaration.name === name;
    return BUILT_IN_TOOLS.find(named) ?? this.surroundings.host.mcp.tools.find(named);
  }

  /** Neighbours that only look run together. Anything that acts runs alone, so that order is kept. */
  private batches(calls: readonly Call[]): Call[][] {
    const batches: Call[][] = [];
    let joinable = false;
    for (const call of calls) {
      const concurrent = this.toolFor(call)?.concurrent ?? false;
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
      const tool = this.toolFor(call);
      if (!tool) throw new Error(`The tool ${call.name} is not available.`);
      return await tool.run(JSON.parse(call.args), this.contextFor(call, signal));
    } catch (error) {
      if (signal.aborted) return { text: CANCELLED, isError: true, halted: "cancelled" };
      return { text: messageOf(error), isError: true, ...(error instanceof Denied && { halted: "denied" }) };
    }
  }

  private get limit(): number {
    const { host, conversation } = this.surroundings;
    return resultLimit(host.models.describe(conversation.head).window);
  }

  private contextFor(call: Call, signal: AbortSignal): ToolContext {
    const { conversation, host, jobs, commandChanges, delegate } = this.surroundings;
    return {
      conversation,
      jobs,
      signal,
      workspace: host.workspace,
      files: host.files,
      ripgrep: host.ripgrep,
      limit: this.limit,
      permit: (action) => this.permit(action, call, signal),
      onOutput: (text): void => {
        host.emit({ type: "output", callId: call.id, text });
      },
      watchingFiles: (run, command) => commandChanges.around(() => (signal.throwIfAborted(), run()), command),
      delegate: (prompt, forked) => delegate(call, prompt, forked, signal),
    };
  }

  private async permit(action: Action, call: Call, signal: AbortSignal): Promise<void> {
    const { host, mode } = this.surroundings;
    const question = await questionFor(action, {
      mode: mode(),
      rules: host.settings().alwaysAllow,
      posixShell: isPosixShell(host.shell),
      isSkillFile: (path) => isWithin(userSkillsFolder(host), path),
    });
    const answer =
      question && !signal.aborted ? await host.approve({ ...question, callId: call.id }, signal) : undefined;
    signal.throwIfAborted();
    if (answer?.allowed === false)
      throw new Denied(`The user rejected this${answer.reason ? `: ${answer.reason}` : "."}`);
    if (answer?.always && question?.rule) await host.addRule(question.rule);
  }

  private log(call: Call, { text: raw, isError = false, changes, ...rest }: Outcome): RecordOf<"result"> {
    const { conversation } = this.surroundings;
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
      ...(changes?.length && { changes }),
    });
  }
}
