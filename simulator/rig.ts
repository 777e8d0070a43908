// The real agent, in this process, on a scratch workspace and against the simulator.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { Agent } from "../src/session/agent.ts";
import type { AgentEvent, Host } from "../src/session/host.ts";
import type { Submission } from "../src/session/input.ts";
import type { TurnEnd } from "../src/session/loop.ts";
import { parseSettings, type Settings } from "../src/session/settings.ts";
import type { Conversation } from "../src/log/conversation.ts";
import { Store } from "../src/log/store.ts";
import { ModelRegistry } from "../src/providers/registry.ts";
import { PROVIDERS } from "../src/providers/presets.ts";
import type { Answer, Question } from "../src/tools/approval/rules.ts";
import { diskFiles } from "../src/workspace/files.ts";
import { Paths } from "../src/workspace/paths.ts";
import { McpHub } from "../src/tools/mcp/hub.ts";
import { VirtualClock } from "./clock.ts";
import { Simulator, type SimulatorOptions } from "./server.ts";

export const SIMULATED_KEY = "sk-simulated-0123456789";

export interface RigOptions extends SimulatorOptions {
  settings?: Partial<Settings>;
  files?: Record<string, string | Buffer>;
  host?: Partial<Host>;
}

export function writeFiles(root: string, files: Readonly<Record<string, string | Buffer>>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

export class Rig {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "simmer-")));
  readonly root = join(this.folder, "project");
  readonly store = new Store(join(this.folder, "conversations"));
  readonly clock = new VirtualClock();
  readonly simulator: Simulator;
  readonly questions: Question[] = [];
  settings!: Settings;
  host!: Host;
  agent!: Agent;
  answer: (question: Question, signal: AbortSignal) => Answer | Promise<Answer> = () => ({ allowed: true });
  onEvent: (event: AgentEvent) => void = () => undefined;

  constructor(private readonly options: RigOptions) {
    this.simulator = new Simulator(options);
  }

  get conversation(): Conversation {
    return this.agent.conversation;
  }

  async start(): Promise<this> {
    const { settings, files = {}, host } = this.options;
    const { url } = await this.simulator.start();
    this.clock.install();
    mkdirSync(this.root);
    writeFiles(this.root, files);
    this.settings = parseSettings({ baseUrls: Object.fromEntries(PROVIDERS.map((name) => [name, url])), ...settings });
    const environment = { PATH: process.env.PATH, ANTHROPIC_API_KEY: SIMULATED_KEY };
    const storedKey = (): Promise<string> => Promise.resolve(SIMULATED_KEY);
    this.host = {
      workspace: await Paths.at([this.root]),
      files: diskFiles,
      models: new ModelRegistry(() => ({
        environment,
        storedKey,
        baseUrls: this.settings.baseUrls,
        overrides: this.settings.models,
      })),
      mcp: new McpHub(environment, (text) => this.conversation.tryToReport("warning", text)),
      environment,
      shell: "bash",
      userFolder: join(this.folder, "user"),
      watchesCommands: false,
      settings: (): Settings => this.settings,
      ripgrep: (): Promise<string> => Promise.resolve(rgPath),
      approve: async (question, signal): Promise<Answer> => {
        this.questions.push(question);
        return this.answer(question, signal);
      },
      addRule: (rule): void => void this.settings.alwaysAllow.push(rule),
      emit: (event): void => {
        this.onEvent(event);
      },
      ...host,
    };
    this.agent = new Agent(await this.store.create(), this.host);
    return this;
  }

  async say(text: string, extras: Omit<Submission, "text"> = {}): Promise<TurnEnd> {
    await this.agent.submit({ text, ...extras });
    return this.agent.run();
  }

  /** Waits for background summaries and keep-alives. */
  async settle(): Promise<void> {
    await this.agent.engine.idle?.settled();
    await this.agent.engine.summariser.finish();
  }

  /** The user is away, and the window stays open. */
  idle(ms: number): Promise<void> {
    return this.clock.pass(ms, () => this.settle());
  }

  async restart(whileClosed?: () => unknown): Promise<void> {
    await this.agent.close();
    await whileClosed?.();
    this.agent = new Agent(await this.store.open(this.conversation.id), this.host);
  }

  /** `inspect` runs once all is closed, while the files are still there. */
  async stop(inspect?: () => void): Promise<void> {
    await Promise.all([this.agent.close(), this.host.mcp.close()]);
    this.simulator.stop();
    this.clock.uninstall();
    try {
      inspect?.();
    } finally {
      rmSync(this.folder, { recursive: true, force: true });
    }
  }
}
