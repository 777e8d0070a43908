import { randomUUID } from "node:crypto";
import * as acp from "@agentclientprotocol/sdk";
import { Agent } from "../../session/agent.ts";
import { defaultUserFolder, type AgentEvent } from "../../session/host.ts";
import { parseSlashCommand } from "../../session/input.ts";
import type { TurnEnd } from "../../session/loop.ts";
import { damageReport, describeRetry } from "../../presenter/notices.ts";
import type { Settings } from "../../session/settings.ts";
import type { Conversation } from "../../log/conversation.ts";
import { withoutRewound } from "../../log/timeline.ts";
import { ModelRegistry } from "../../providers/registry.ts";
import type { Answer, Question } from "../../tools/approval/rules.ts";
import { diskFiles } from "../../workspace/files.ts";
import type { Paths } from "../../workspace/paths.ts";
import { McpHub } from "../../tools/mcp/hub.ts";
import { defaultShell } from "../../workspace/commands/launch.ts";
import { serverConfigOf, submissionOf } from "./inbound.ts";
import { aside, chunkOf, permissionRequest, updatesFor } from "./updates.ts";

const STOP_REASONS: Record<TurnEnd, acp.StopReason> = {
  end: "end_turn",
  paused: "end_turn",
  length: "max_tokens",
  refusal: "refusal",
  cancelled: "cancelled",
};

const MODES: acp.SessionMode[] = [
  { id: "ask", name: "Ask" },
  { id: "acceptEdits", name: "Accept edits" },
  { id: "plan", name: "Plan" },
];

interface Opening {
  conversation: Conversation;
  workspace: Paths;
  servers: readonly acp.McpServer[];
  settings: Settings;
  client: acp.AgentContext;
}

/** One conversation, as a client of the protocol sees it. */
export class Session {
  readonly agent: Agent;
  private readonly client: acp.AgentContext;
  private shownRetry: unknown;

  constructor({ conversation, workspace, servers, settings: initial, client }: Opening) {
    this.client = client;
    const environment = { ...process.env };
    let settings = initial;
    const mcp = new McpHub(environment, (text) => conversation.tryToReport("warning", text));
    mcp.use(servers.map((server) => serverConfigOf(server, workspace.cwd)));
    this.agent = new Agent(conversation, {
      workspace,
      environment,
      mcp,
      files: diskFiles,
      models: new ModelRegistry(() => ({ environment, baseUrls: settings.baseUrls, overrides: settings.models })),
      shell: defaultShell(environment),
      userFolder: defaultUserFolder(),
      watchesCommands: false,
      settings: (): Settings => settings,
      ripgrep: async (): Promise<string> => (await import("@vscode/ripgrep")).rgPath,
      approve: (question, signal): Promise<Answer> => this.approve(question, signal),
      addRule: (rule): void => {
        settings = { ...settings, alwaysAllow: [...settings.alwaysAllow, rule] };
      },
      emit: (event): void => {
        this.show(event);
      },
    });
    conversation.onRecord((record) => {
      this.send(...updatesFor(record, false));
    });
  }

  get modes(): acp.SessionModeState {
    return { currentModeId: this.agent.engine.mode, availableModes: MODES };
  }

  replay(): void {
    const { records, damagedLines } = this.agent.conversation;
    for (const record of withoutRewound(records)) this.send(...updatesFor(record, true));
    if (damagedLines.length > 0) this.send(aside(damageReport(damagedLines)));
  }

  async announceCommands(): Promise<void> {
    const { briefing } = this.agent.engine;
    await briefing.refresh(true);
    const compact = {
      name: "compact",
      description: "Replace the history with a summary",
      input: { hint: "what to focus on" },
    };
    const skills = briefing.skills.map(({ name, description }) => ({ name, description }));
    this.send({ sessionUpdate: "available_commands_update", availableCommands: [compact, ...skills] });
  }

  async prompt(blocks: readonly acp.ContentBlock[]): Promise<acp.StopReason> {
    const submission = submissionOf(blocks);
    const command = parseSlashCommand(submission.text);
    if (command?.name === "compact") {
      const result = await this.agent.compact(command.rest || undefined);
      if (result === "nothing") this.send(aside("There is nothing to compact yet."));
      return result === "cancelled" ? "cancelled" : "end_turn";
    }
    await this.agent.submit(submission);
    const end = await this.agent.run();
    this.reportUsage();
    return STOP_REASONS[end];
  }

  async close(): Promise<void> {
    await Promise.all([this.agent.close(), this.agent.host.mcp.close()]);
  }

  private reportUsage(): void {
    const { conversation, engine } = this.agent;
    if (!conversation.state.facts.head) return;
    const { tokens, model, rates } = engine.sender.forecast();
    this.send({
      sessionUpdate: "usage_update",
      used: tokens,
      size: model.window,
      cost: rates && { amount: conversation.spentUsd, currency: "USD" },
    });
  }

  private show(event: AgentEvent): void {
    if (event.type === "delta") this.send(chunkOf(event.delta));
    const { retry } = this.agent.engine;
    if (retry && retry !== this.shownRetry) this.send(aside(describeRetry(retry)));
    this.shownRetry = retry;
  }

  private send(...updates: acp.SessionUpdate[]): void {
    const sessionId = this.agent.conversation.id;
    // It fails only once the client has gone, which ends the process.
    for (const update of updates)
      this.client.notify(acp.methods.client.session.update, { sessionId, update }).catch(() => undefined);
  }

  private approve(question: Question, signal: AbortSignal): Promise<Answer> {
    const request = permissionRequest(this.agent.conversation.id, question, randomUUID());
    return new Promise((resolve, reject) => {
      const onAbort = (): void => {
        resolve({ allowed: false });
      };
      signal.addEventListener("abort", onAbort);
      this.client
        .request(acp.methods.client.session.requestPermission, request)
        .then(({ outcome }) => {
          const chosen = outcome.outcome === "selected" ? outcome.optionId : "reject";
          resolve(
            chosen === "allow" || chosen === "always"
              ? { allowed: true, always: chosen === "always" }
              : { allowed: false },
          );
        }, reject)
        .finally(() => {
          signal.removeEventListener("abort", onAbort);
        });
    });
  }
}
