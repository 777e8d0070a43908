import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";
import type { WindowState } from "../../../presenter/presenter.ts";
import {
  ModelRegistry,
  NameIndex,
  Paths,
  ToolRegistry,
  usableShell,
  type Services,
  type Sessions,
  type Workspace,
} from "../../../session/index.ts";
import { allStores } from "../stores.ts";
import { Documents } from "./documents.ts";
import { Keys } from "./keys.ts";
import { editorModels } from "./language-models.ts";
import { McpServers } from "./mcp-servers.ts";
import { openDocuments, reportUserChanges } from "./open-documents.ts";
import { Problems } from "./problems.ts";
import { findRipgrep } from "./ripgrep.ts";
import { EditorSettings } from "./settings.ts";

/** A workspace file may name a folder that is gone. */
const openedFolders = (): string[] =>
  (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === "file" && existsSync(uri.fsPath))
    .map(({ uri }) => uri.fsPath);

function openFilesFor({ paths, worktree }: Workspace): string[] {
  const files = vscode.window.visibleTextEditors
    .map(({ document }) => document.uri)
    .filter(({ scheme }) => scheme === "file");
  return [...new Set(files.map(({ fsPath }) => paths.nameOf(worktree?.counterpartOf(fsPath) ?? fsPath)))];
}

/** What the editor provides to every conversation of a window. */
export class Editor {
  readonly settings: EditorSettings;
  readonly keys: Keys;
  readonly models: ModelRegistry;
  readonly mcp: McpServers;
  readonly documents = new Documents();
  /** For the workspace of each open worktree. */
  private readonly userChanges = new Map<Workspace, vscode.Disposable>();
  readonly names = new NameIndex(findRipgrep);

  private constructor(
    readonly context: vscode.ExtensionContext,
    readonly workspace: Workspace,
    onChange: () => void,
  ) {
    this.settings = new EditorSettings(() => {
      this.keys.recheck();
    });
    this.keys = new Keys(context.secrets, this.settings, onChange);
    this.models = new ModelRegistry(() => ({ ...this.keys.sources, overrides: this.settings.current.models }));
    this.models.add(editorModels);
    this.mcp = new McpServers(context, workspace);
    this.mcp.onDidChange(onChange);
    const onFolders = vscode.workspace.onDidChangeWorkspaceFolders(async () => {
      await workspace.setFolders(await Paths.at(openedFolders()));
      await this.mcp.reload();
    });
    context.subscriptions.push(
      this.settings,
      this.keys,
      this.mcp,
      this.documents,
      onFolders,
      reportUserChanges(workspace),
    );
  }

  static async open(context: vscode.ExtensionContext, sessions: Sessions, onChange: () => void): Promise<Editor> {
    const editor = new Editor(context, await sessions.workspaceAt(openedFolders(), openDocuments), onChange);
    await editor.mcp.reload();
    return editor;
  }

  stateFor({ tools }: Services): WindowState {
    const { settings, keys, mcp } = this;
    return {
      banner: settings.banner,
      settingsProblem: settings.problem,
      costSettings: settings.costSettings,
      lacksKey: (provider) => keys.isMissing(provider),
      unapprovedServers: mcp.unapproved.length,
      troubledServers: tools.mcp.statuses.flatMap(({ name, state }) =>
        state === "failed" || state === "needsUser" ? name : [],
      ),
    };
  }

  /** For one conversation. One in a worktree must `release` that. */
  services(workspace: Workspace, isInSight: () => boolean): Services {
    if (workspace.worktree) this.userChanges.set(workspace, reportUserChanges(workspace));
    return {
      workspace,
      models: this.models,
      tools: new ToolRegistry(this.mcp.hubFor(workspace)),
      environment: process.env,
      shell: usableShell(vscode.env.shell, process.env),
      home: homedir(),
      settings: () => this.settings.current,
      ripgrep: findRipgrep,
      // The editor's folder for the user's data, which holds its secret storage.
      privateFolders: [resolve(this.context.globalStorageUri.fsPath, "../..")],
      stores: () => allStores(this.context),
      openFiles: () => openFilesFor(workspace),
      // A worktree lacks its packages, so a language server would find fault with every import.
      diagnostics: new Problems(workspace, () => isInSight() && !workspace.worktree),
    };
  }

  async release(workspace: Workspace): Promise<void> {
    this.userChanges.get(workspace)?.dispose();
    if (this.userChanges.delete(workspace)) await this.mcp.release(workspace);
  }
}
