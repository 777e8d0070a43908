// The real agent, in this process, on a scratch workspace and against the simulator.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import type { Conversation } from "../src/log/conversation.ts";
import { Store } from "../src/log/store.ts";
import { PROVIDERS } from "../src/providers/presets.ts";
import { ModelRegistry } from "../src/providers/registry.ts";
import type { SessionEvent } from "../src/session/events.ts";
import type { Host, Services, User } from "../src/session/host.ts";
import type { Submission } from "../src/session/input.ts";
import type { RewindChoice, RewindOffer } from "../src/session/rewind.ts";
import type { Seat } from "../src/session/seat.ts";
import { Session } from "../src/session/session.ts";
import { parseSettings, type Settings } from "../src/session/settings.ts";
import type { TurnEnd } from "../src/session/turn.ts";
import type { Answer, Question } from "../src/tools/approval/rules.ts";
import type { McpHost } from "../src/tools/mcp/host.ts";
import { McpHub } from "../src/tools/mcp/hub.ts";
import { ToolRegistry } from "../src/tools/registry.ts";
import { Paths } from "../src/workspace/paths.ts";
import { Workspace, type OpenDocuments } from "../src/workspace/workspace.ts";
import { VirtualClock } from "./clock.ts";
import { Simulator, type SimulatorOptions } from "./server.ts";

export const SIMULATED_KEY = "sk-simulated-0123456789";

export interface RigOptions extends SimulatorOptions {
  settings?: Partial<Settings>;
  files?: Record<string, string | Buffer>;
  services?: Partial<Services>;
  /** The workspace's folders, where they are not just the project. */
  roots?: (rig: Rig) => string[];
  documents?: OpenDocuments;
  mcp?: Partial<McpHost>;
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
  readonly offers: RewindOffer[] = [];
  services!: Services;
  mcp!: McpHub;
  session!: Session;
  /** The session's own, which only a test has any business appending to. */
  conversation!: Conversation;
  /** As a user who accepts what a rewind suggests. */
  choose: (offer: RewindOffer) => RewindChoice | undefined | Promise<RewindChoice | undefined> = ({ sure }) => ({
    conversation: true,
    paths: sure.map(({ path }) => path),
  });
  answer: (question: Question, signal: AbortSignal) => Answer | Promise<Answer> = () => ({ allowed: true });
  onEvent: (event: SessionEvent) => void = () => undefined;

  constructor(private readonly options: RigOptions) {
    this.simulator = new Simulator(options);
  }

  get host(): Host {
    const user: User = {
      approve: async (question, signal) => {
        this.questions.push(question);
        return this.answer(question, signal);
      },
      chooseRewind: async (offer) => {
        this.offers.push(offer);
        return this.choose(offer);
      },
    };
    return { services: this.services, user };
  }

  /** For more sessions beside its own, through a registry. */
  get seat(): Seat {
    const { workspace: home, environment } = this.services;
    return { home, environment, hostIn: (workspace) => ({ ...this.host, services: { ...this.services, workspace } }) };
  }

  async start(): Promise<this> {
    const { settings, files = {}, services, roots, documents } = this.options;
    const { url } = await this.simulator.start();
    this.clock.install();
    mkdirSync(this.root);
    writeFiles(this.root, files);
    this.settings = parseSettings({ baseUrls: Object.fromEntries(PROVIDERS.map((name) => [name, url])), ...settings });
    const environment = {
      PATH: process.env.PATH,
      ANTHROPIC_API_KEY: SIMULATED_KEY,
      ANTHROPIC_VERTEX_PROJECT_ID: "simulated",
    };
    const storedKey = (): Promise<string> => Promise.resolve(SIMULATED_KEY);
    this.mcp = new McpHub({
      environment,
      home: this.folder,
      roots: (): readonly string[] => this.services.workspace.paths.roots,
      onProblem: (text): void => {
        this.session.report("warning", text);
      },
      ...this.options.mcp,
    });
    this.services = {
      workspace: new Workspace(await Paths.at(roots?.(this) ?? [this.root]), this.store.folder, documents),
      tools: new ToolRegistry(this.mcp),
      models: new ModelRegistry(() => ({
        environment,
        storedKey,
        baseUrls: this.settings.baseUrls,
        overrides: this.settings.models,
      })),
      environment,
      shell: "bash",
      home: this.folder,
      settings: (): Settings => this.settings,
      ripgrep: (): Promise<string> => Promise.resolve(rgPath),
      ...services,
    };
    this.attach(await this.store.create());
    return this;
  }

  say(text: string, extras: Omit<Submission, "text"> = {}): Promise<TurnEnd> {
    return this.session.send({ text, ...extras });
  }

  /** Waits for background summaries and keep-alives. */
  settle(): Promise<void> {
    return this.session.settled();
  }

  /** The user is away, and the window stays open. */
  idle(ms: number): Promise<void> {
    return this.clock.pass(ms, () => this.settle());
  }

  /** Closes the conversation, and opens it again, or another. */
  async restart(whileClosed?: () => unknown, id: string = this.conversation.id): Promise<void> {
    await this.session.close();
    await whileClosed?.();
    this.attach(await this.store.open(id));
  }

  /** `inspect` runs once all is closed, while the files are still there. */
  async stop(inspect?: () => void): Promise<void> {
    await Promise.all([this.session.close(), this.mcp.close()]);
    await this.services.workspace.close();
    this.simulator.stop();
    this.clock.uninstall();
    try {
      inspect?.();
    } finally {
      rmSync(this.folder, { recursive: true, force: true });
    }
  }

  protected attach(conversation: Conversation): void {
    this.conversation = conversation;
    this.session = new Session(conversation, this.host);
    this.session.on((event) => {
      this.onEvent(event);
    });
  }
}
