import * as vscode from "vscode";
import { parseSettings, SETTING_NAMES, type Settings } from "../../../session/index.ts";
import { messageOf } from "../../../util/errors.ts";

const configuration = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("simmer");

export class EditorSettings implements vscode.Disposable {
  /** The last valid settings. While there is a `problem` they serve the views, and nothing is sent. */
  current: Settings = parseSettings({});
  problem: string | undefined;
  banner = "";
  private readonly subscription: vscode.Disposable;

  constructor(onChange: () => void) {
    this.read();
    this.subscription = vscode.workspace.onDidChangeConfiguration((event) => {
      if (!event.affectsConfiguration("simmer")) return;
      this.read();
      onChange();
    });
  }

  /** Writes where the value in force comes from, or the change would have no effect. */
  async update<Name extends keyof Settings>(name: Name, value: Settings[Name]): Promise<void> {
    const inWorkspace = configuration().inspect(name)?.workspaceValue !== undefined;
    await configuration().update(name, value, !inWorkspace);
    this.read();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private read(): void {
    const values = configuration();
    this.banner = String(values.get<unknown>("banner"));
    try {
      this.current = parseSettings(Object.fromEntries(SETTING_NAMES.map((name) => [name, values.get(name)])));
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }
}
