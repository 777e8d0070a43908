import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { defaultUserFolder, type Host } from "../../../session/host.ts";
import { ModelRegistry } from "../../../providers/registry.ts";
import { NameIndex } from "../../../workspace/name-index.ts";
import { Paths } from "../../../workspace/paths.ts";
import { defaultShell } from "../../../workspace/commands/launch.ts";
import { Documents } from "./documents.ts";
import { editorFiles } from "./files.ts";
import { Keys } from "./keys.ts";
import { McpServers } from "./mcp-servers.ts";
import { Problems } from "./problems.ts";
import { findRipgrep } from "./ripgrep.ts";
import { EditorSettings } from "./settings.ts";

/** A workspace file may name a folder that is gone. */
const openedFolders = (): Promise<Paths> =>
  Paths.at(
    (vscode.workspace.workspaceFolders ?? [])
      .filter(({ uri }) => uri.scheme === "file" && existsSync(uri.fsPath))
      .map(({ uri }) => uri.fsPath),
  );

/** What the editor provides to every conversation of a window. */
export class Editor {
  readonly settings: EditorSettings;
  readonly keys: Keys;
  readonly models: ModelRegistry;
  readonly mcp: McpServers;
  readonly documents = new Documents();
  readonly names = new NameIndex(findRipgrep);

  private constructor(
    readonly context: vscode.ExtensionContext,
    public workspace: Paths,
    onChange: () => void,
  ) {
    this.settings = new EditorSettings(() => {
      this.keys.recheck();
    });
    this.keys = new Keys(context.secrets, this.settings, onChange);
    this.models = new ModelRegistry(() => ({ ...this.keys.sources, overrides: this.settings.current.models }));
    this.mcp = new McpServers(context.workspaceState, () => this.workspace, onChange);
    const onFolders = vscode.workspace.onDidChangeWorkspaceFolders(() => this.readFolders());
    context.subscriptions.push(this.settings, this.keys, this.mcp, this.documents, onFolders);
  }

  static async open(context: vscode.ExtensionContext, onChange: () => void): Promise<Editor> {
    const editor = new Editor(context, await Paths.at([]), onChange);
    await editor.readFolders();
    return editor;
  }

  hostFor(ports: Pick<Host, "approve" | "emit">): Host {
    const current = (): Paths => this.workspace;
    const problems = new Problems(current);
    return {
      ...ports,
      get workspace(): Paths {
        return current();
      },
      files: editorFiles(problems),
      models: this.models,
      mcp: this.mcp.hub,
      environment: process.env,
      shell: vscode.env.shell || defaultShell(process.env),
      userFolder: defaultUserFolder(),
      watchesCommands: true,
      settings: () => this.settings.current,
      ripgrep: findRipgrep,
      addRule: (rule) => this.settings.update("alwaysAllow", [...this.settings.current.alwaysAllow, rule]),
      openFiles: () => this.openFiles(),
      newProblems: () => problems.sinceChanges(),
    };
  }

  private async readFolders(): Promise<void> {
    this.workspace = await openedFolders();
    await this.mcp.reload();
  }

  private openFiles(): string[] {
    const paths = vscode.window.visibleTextEditors
      .map(({ document }) => document.uri)
      .filter(({ scheme }) => scheme === "file");
    return [...new Set(paths.map(({ fsPath }) => this.workspace.nameOf(fsPath)))];
  }
}
