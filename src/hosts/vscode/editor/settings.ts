import pLimit from "p-limit";
import * as vscode from "vscode";
import { parseSettings, SETTING_NAMES, type Choice, type Settings } from "../../../session/index.ts";
import { messageOf } from "../../../util/errors.ts";
import { opening } from "../../../util/text.ts";

const BEARS_ON_BILL = /^(provider$|model$|effort$|(cache|compaction|pruning|subagents)\.)/;

/**
 * These can redirect a key, approve an action or lift a cap, so only the user's own settings count. The editor's "machine"
 * scope would do that too, but it hides them from a remote window, and parts the provider from its model.
 */
const USERS_OWN = /^(provider|baseUrls|models|banner|mode|alwaysAllow|spending\..*)$/;

const configuration = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("simmer");

function valueOf(name: string): unknown {
  if (!isIgnoredInWorkspace(name)) return configuration().get(name);
  const { globalValue, defaultValue } = configuration().inspect(name) ?? {};
  return globalValue ?? defaultValue;
}

/** A model that the workspace names for another provider than the user's would not be found. */
function isIgnoredInWorkspace(name: string): boolean {
  if (name !== "model" && name !== "subagents.model") return USERS_OWN.test(name);
  const provider = configuration().inspect("provider")?.workspaceValue;
  return provider !== undefined && provider !== valueOf("provider");
}

export class EditorSettings implements vscode.Disposable {
  /** The last valid settings. While there is a `problem` they serve the views, and nothing is sent. */
  current: Settings = parseSettings({});
  problem: string | undefined;
  banner = "";
  costSettings: string[] = [];
  private readonly oneAtATime = pLimit(1);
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
    const inWorkspace = !USERS_OWN.test(name) && configuration().inspect(name)?.workspaceValue !== undefined;
    await configuration().update(name, value, !inWorkspace);
    this.read();
  }

  /** Into the user's own settings, all three, since the provider can be nowhere else. */
  remember(choice: Choice): Promise<void> {
    return this.oneAtATime(async () => {
      for (const name of ["provider", "model", "effort"] as const)
        await configuration().update(name, choice[name], true);
      this.read();
    });
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private read(): void {
    const values = configuration();
    this.banner = String(valueOf("banner"));
    this.costSettings = SETTING_NAMES.filter((name) => BEARS_ON_BILL.test(name)).flatMap((name) => {
      const { workspaceValue, globalValue, defaultValue } = values.inspect(name) ?? {};
      const differs = workspaceValue !== undefined && workspaceValue !== (globalValue ?? defaultValue);
      const remark = isIgnoredInWorkspace(name) ? " (ignored)" : "";
      return differs ? `${name} is ${opening(JSON.stringify(workspaceValue), 40)}${remark}` : [];
    });
    try {
      this.current = parseSettings(Object.fromEntries(SETTING_NAMES.map((name) => [name, valueOf(name)])));
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }
}
