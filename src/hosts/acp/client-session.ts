import { homedir } from "node:os";
import * as acp from "@agentclientprotocol/sdk";
import { damageReport, describeWait } from "../../presenter/notices.ts";
import {
  defaultShell,
  McpHub,
  ModelRegistry,
  ToolRegistry,
  withoutRewound,
  type LogRecord,
  type Seat,
  type Services,
  type Session,
  type SessionEvent,
  type Settings,
  type TurnEnd,
  type Workspace,
} from "../../session/index.ts";
import { unlessAborted } from "../../util/async.ts";
import { Calls } from "./calls.ts";
import { ClientUser } from "./client-user.ts";
import { configOptionsOf, MODES, setConfigOption } from "./config-options.ts";
import { serverConfigOf, submissionOf } from "./inbound.ts";
import { keySources } from "./keys.ts";
import { aside, chunkOf, updatesFor } from "./updates.ts";

const STOP_REASONS: Record<TurnEnd, acp.StopReason> = {
  end: "end_turn",
  paused: "end_turn",
  length: "max_tokens",
  refusal: "refusal",
  cancelled: "cancelled",
};

/** A slow server does not hold a new session up for longer. */
const LISTING_MS = 1500;

interface Opening {
  workspace: Workspace;
  servers: readonly acp.McpServer[];
  settings: Settings;
  client: acp.AgentContext;
}

/** The host of one session, for a client of the protocol. */
export class ClientSession {
  private readonly calls: Calls;
  private listed: string[] = [];
  /** Some of the present reply has been sent, and the protocol cannot take it back. */
  private hasStreamed = false;

  private constructor(
    readonly session: Session,
    private readonly services: Services,
    private readonly mcp: McpHub,
    private readonly user: ClientUser,
  ) {
    this.calls = new Calls(session, services, (update) => {
      user.tell(update);
    });
    session.on((event) => {
      this.show(event);
    });
  }

  /** `start` gets the session from the registry. */
  static async open(
    { workspace, servers, settings, client }: Opening,
    start: (seat: Seat) => Promise<Session>,
  ): Promise<ClientSession> {
    const environment = { ...process.env };
    const mcp = new McpHub({
      environment,
      home: homedir(),
      roots: (): readonly string[] => workspace.paths.roots,
      onProblem: (text): void => {
        session.report("warning", text);
      },
    });
    const services: Services = {
      workspace,
      environment,
      tools: new ToolRegistry(mcp),
      models: new ModelRegistry(() => ({ ...keySources(settings), overrides: settings.models })),
      shell: defaultShell(environment),
      home: homedir(),
      settings: () => settings,
      ripgrep: async () => (await import("@vscode/ripgrep")).rgPath,
    };
    const user = new ClientUser(client, () => session.id);
    const session: Session = await start({ home: workspace, environment, hostIn: () => ({ services, user }) });
    mcp.use(servers.map((server) => serverConfigOf(server, workspace.paths.cwd)));
    return new ClientSession(session, services, mcp, user);
  }

  get modes(): acp.SessionModeState {
    return { currentModeId: this.session.status().mode, availableModes: MODES };
  }

  get configOptions(): acp.SessionConfigOption[] {
    return configOptionsOf(this.session, this.services, this.listed);
  }

  /** A provider that cannot list its models still has the present one. */
  async listModels(): Promise<void> {
    const { provider, model } = this.session.status().choice;
    const listing = this.services.models
      .provider(provider)
      .listModels()
      .catch(() => []);
    this.listed = [model, ...((await unlessAborted(listing, AbortSignal.timeout(LISTING_MS))) ?? [])];
  }

  async setConfigOption(request: acp.SetSessionConfigOptionRequest): Promise<void> {
    const notice = await setConfigOption(this.session, request, this.listed);
    if (notice) this.user.tell(aside(notice));
  }

  replay(): void {
    const { records, damagedLines } = this.session.log;
    for (const record of withoutRewound(records)) this.showRecord(record, true);
    if (damagedLines.length > 0) this.user.tell(aside(damageReport(damagedLines)));
  }

  async announceCommands(): Promise<void> {
    const availableCommands = (await this.session.commands()).map(({ name, description, hint }) => ({
      name,
      description,
      ...(hint && { input: { hint } }),
    }));
    this.user.tell({ sessionUpdate: "available_commands_update", availableCommands });
  }

  async prompt(blocks: readonly acp.ContentBlock[]): Promise<acp.StopReason> {
    const before = this.session.log.records.length;
    const end = await this.session.send(submissionOf(blocks));
    if (
      this.session.status().hasPlan &&
      this.session.log.records.slice(before).some(({ type }) => type === "assistant")
    )
      this.user.tell(aside("To carry out this plan, send `/carry-out` with `ask`, `acceptEdits` or `auto`."));
    this.reportUsage();
    return STOP_REASONS[end];
  }

  closeServers(): Promise<void> {
    return this.mcp.close();
  }

  private reportUsage(): void {
    const forecast = this.session.forecast();
    if (!forecast) return;
    this.user.tell({
      sessionUpdate: "usage_update",
      used: forecast.tokens,
      size: forecast.model.window,
      cost: forecast.rates && { amount: this.session.log.spentUsd, currency: "USD" },
    });
  }

  private showRecord(record: LogRecord, replaying: boolean): void {
    this.user.tell(...updatesFor(record, replaying));
    this.calls.show(record);
  }

  private show(event: SessionEvent): void {
    if (event.type === "recorded") this.showRecord(event.record, false);
    if (event.type === "recorded" && event.record.type === "mode")
      this.user.tell(
        { sessionUpdate: "current_mode_update", currentModeId: event.record.mode },
        { sessionUpdate: "config_option_update", configOptions: this.configOptions },
      );
    if (event.type === "streamed") {
      this.hasStreamed = true;
      this.user.tell(chunkOf(event.delta));
    }
    if (event.type === "recorded" && event.record.type === "response") {
      if (this.hasStreamed && event.record.outcome === "failed")
        this.user.tell(aside("*The reply above broke off, and is discarded.*"));
      this.hasStreamed = false;
    }
    if (event.type === "printed") this.calls.print(event.callId, event.text);
    if (event.type === "subagent" && event.event.type === "recorded")
      this.calls.showStep(event.callId, event.event.record);
    if (event.type === "waiting" && event.wait) this.user.tell(aside(describeWait(event.wait)));
  }
}
