import { unwatchFile, watchFile } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import * as vscode from "vscode";
import {
  apartFrom,
  configsIn,
  enabledIn,
  McpHub,
  readClaudeServers,
  readServers,
  WORKSPACE_CONFIG_FILES,
  type ServerConfig,
  type Servers,
  type ServerUser,
  type Workspace,
} from "../../../session/index.ts";
import { messageOf } from "../../../util/errors.ts";
import { digest } from "../../../util/text.ts";
import { confirm, inert, showError, withoutIcons } from "../dialogs.ts";
import { APPROVED_SERVERS } from "../state-keys.ts";

const POLL_MS = 2000;

/** Approval is for a server exactly as it is configured: any change asks again. */
const identityOf = (config: ServerConfig): string => digest(JSON.stringify(config));

function describe({ command, args, env, url, headers, envFile, folder }: ServerConfig): string {
  const assignments = Object.entries({ ...env, ...headers }).map(([name, value]) => `${name}=${value ?? ""}`);
  return [
    url ? `It connects to ${url}` : `It runs: ${[command, ...args].join(" ")}`,
    folder && `In: ${folder}`,
    assignments.length > 0 && `With: ${assignments.join(" ")}`,
    envFile && `With the variables in: ${envFile}`,
  ]
    .filter(Boolean)
    .join("\n");
}

const USER: ServerUser = {
  askFor({ id, description = id, password, options, default: value }, server) {
    const box = { title: withoutIcons(`MCP server "${server}"`), ignoreFocusOut: true };
    return options
      ? vscode.window.showQuickPick(options, { ...box, placeHolder: description })
      : vscode.window.showInputBox({ ...box, prompt: inert(description), password, value });
  },
  // As a string, since a Uri would encode the query a second time.
  openInBrowser: (url) => vscode.commands.executeCommand("vscode.open", url.href),
  asSeenByBrowser: async (url) => (await vscode.env.asExternalUri(vscode.Uri.parse(url.href))).toString(true),
};

/** Starts the user's own MCP servers, and those of the workspace that the user has approved. */
export class McpServers implements vscode.Disposable {
  /** The user's workspace has one, and so has each worktree. */
  private readonly hubs = new Map<Workspace, McpHub>();
  private configs: ServerConfig[] = [];
  unapproved: ServerConfig[] = [];
  /** What is wrong with the files. */
  problems: string[] = [];
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly watcher = vscode.workspace.createFileSystemWatcher("**/{mcp,.mcp}.json");
  /** The editor's own, and Simmer's. */
  private readonly userFiles: string[];
  private readonly onFileChange = (): void => void this.reload();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly home: Workspace,
  ) {
    this.hubFor(home);
    const { onDidChange, onDidCreate, onDidDelete } = this.watcher;
    for (const on of [onDidChange, onDidCreate, onDidDelete]) on(this.onFileChange);
    this.userFiles = [resolve(context.globalStorageUri.fsPath, "../../mcp.json"), join(homedir(), ".agents/mcp.json")];
    // The editor's watchers miss a file whose folder does not exist yet.
    for (const path of this.userFiles) watchFile(path, { interval: POLL_MS, persistent: false }, this.onFileChange);
  }

  private get approved(): string[] {
    return this.context.workspaceState.get(APPROVED_SERVERS, []);
  }

  /** A worktree's servers are those that the user has approved at home, started in the worktree. */
  hubFor(workspace: Workspace): McpHub {
    const known = this.hubs.get(workspace);
    if (known) return known;
    const hub = new McpHub({
      environment: process.env,
      home: homedir(),
      roots: (): readonly string[] => workspace.paths.roots,
      // The chat has a banner for it.
      onProblem: (): undefined => undefined,
      onChange: (): void => {
        this.changes.fire();
      },
      secrets: this.context.secrets,
      user: USER,
    });
    this.hubs.set(workspace, hub);
    hub.use(configsIn(workspace, this.configs));
    return hub;
  }

  async release(workspace: Workspace): Promise<void> {
    const hub = this.hubs.get(workspace);
    this.hubs.delete(workspace);
    await hub?.close();
  }

  close(): Promise<unknown> {
    return Promise.all([...this.hubs.keys()].map((workspace) => this.release(workspace)));
  }

  async reload(): Promise<void> {
    const { cwd, roots } = this.home.paths;
    const problems: string[] = [];
    const configsOf = async (files: Promise<Servers>[]): Promise<ServerConfig[]> => {
      const read = await Promise.all(
        files.map((file) =>
          file.catch((error: unknown) => ({ configs: [], disabled: [], problems: [messageOf(error)] })),
        ),
      );
      problems.push(...read.flatMap((one) => one.problems));
      return enabledIn(read);
    };
    const own = await configsOf([
      readClaudeServers(homedir(), cwd),
      ...this.userFiles.map((path) => readServers(path, cwd)),
    ]);
    const found = await configsOf(
      roots.flatMap((root) => WORKSPACE_CONFIG_FILES.map((name) => readServers(join(root, name), root))),
    );
    const isApproved = (config: ServerConfig): boolean => this.approved.includes(identityOf(config));
    for (const problem of problems.filter((one) => !this.problems.includes(one))) showError(problem);
    [this.unapproved, this.problems] = [found.filter((config) => !isApproved(config)), problems];
    this.configs = [...own, ...found.filter(isApproved).map((config) => apartFrom(own, config))];
    for (const [workspace, hub] of this.hubs) hub.use(configsIn(workspace, this.configs));
    this.changes.fire();
  }

  async review(): Promise<void> {
    if (this.unapproved.length === 0)
      void vscode.window.showInformationMessage("No MCP server is waiting for approval.");
    for (const config of this.unapproved) {
      if (!(await confirm(`Start this workspace's MCP server "${config.name}"?`, describe(config), "Start"))) continue;
      await this.context.workspaceState.update(APPROVED_SERVERS, [...this.approved, identityOf(config)]);
    }
    await this.reload();
  }

  dispose(): void {
    this.watcher.dispose();
    this.changes.dispose();
    for (const path of this.userFiles) unwatchFile(path, this.onFileChange);
  }
}
