// The built headless entry in a process of its own, with the protocol's own client in front of it.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import * as acp from "@agentclientprotocol/sdk";

export const BUILT_ENTRY: readonly string[] = [
  process.execPath,
  fileURLToPath(new URL("../dist/acp.js", import.meta.url)),
];

interface Launch {
  /** A scratch folder that serves as the home and holds the workspace, "project". */
  home: string;
  url: string;
  command?: readonly string[];
}

const { initialize, session } = acp.methods.agent;

interface Listener {
  onUpdate: (update: acp.SessionUpdate) => unknown;
  /** Gives the id of the option that answers a permission request. */
  choose: (request: acp.RequestPermissionRequest) => string;
  /** The texts that the client's editor holds, or why it cannot give one, by path. */
  buffers?: Map<string, string | Error>;
}

export function connectTo(
  { stdin, stdout }: ChildProcessWithoutNullStreams,
  { onUpdate, choose, buffers }: Listener,
): acp.ClientContext {
  const { update, requestPermission } = acp.methods.client.session;
  const { readTextFile, writeTextFile } = acp.methods.client.fs;
  return acp
    .client({ name: "test" })
    .onNotification(update, ({ params }) => void onUpdate(params.update))
    .onRequest(requestPermission, ({ params }) => ({ outcome: { outcome: "selected", optionId: choose(params) } }))
    .onRequest(readTextFile, async ({ params: { path } }) => {
      const held = buffers?.get(path);
      if (held instanceof Error) throw held;
      return { content: held ?? (await readFile(path, "utf8")) };
    })
    .onRequest(writeTextFile, ({ params: { path, content } }) => {
      buffers?.set(path, content);
      return {};
    })
    .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>)).agent;
}

export class HeadlessClient {
  readonly updates: acp.SessionUpdate[] = [];
  readonly permissions: acp.RequestPermissionRequest[] = [];
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<unknown>;
  sessionId = "";
  /** The option that answers each permission request. */
  choice: string | ((request: acp.RequestPermissionRequest) => string) = "allow";
  readonly buffers = new Map<string, string | Error>();
  capabilities: acp.ClientCapabilities = {};
  readonly agent: acp.ClientContext;
  private readonly cwd: string;

  constructor({ home, url, command: [program = "", ...args] = BUILT_ENTRY }: Launch) {
    const env = {
      PATH: process.env.PATH,
      HOME: home,
      SHELL: "bash",
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "simulated",
    };
    this.cwd = join(home, "project");
    this.child = spawn(program, args, { env, cwd: home });
    this.exited = once(this.child, "exit");
    this.agent = connectTo(this.child, {
      buffers: this.buffers,
      onUpdate: (update) => this.updates.push(update),
      choose: (request) => {
        this.permissions.push(request);
        return typeof this.choice === "string" ? this.choice : this.choice(request);
      },
    });
  }

  /** Loads the session with this id, or starts one. */
  async open(sessionId?: string, mcpServers: acp.McpServer[] = []): Promise<this> {
    await this.agent.request(initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: this.capabilities,
    });
    const params: acp.NewSessionRequest = { cwd: this.cwd, mcpServers };
    if (sessionId) await this.agent.request(session.load, { ...params, sessionId });
    this.sessionId = sessionId ?? (await this.agent.request(session.new, params)).sessionId;
    return this;
  }

  async say(text: string): Promise<acp.StopReason> {
    return (await this.agent.request(session.prompt, { sessionId: this.sessionId, prompt: [{ type: "text", text }] }))
      .stopReason;
  }

  async setMode(modeId: string): Promise<void> {
    await this.agent.request(session.setMode, { sessionId: this.sessionId, modeId });
  }

  cancel(): Promise<void> {
    return this.agent.notify(session.cancel, { sessionId: this.sessionId });
  }

  async end(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    await this.exited;
  }
}
