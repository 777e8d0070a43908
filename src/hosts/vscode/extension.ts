// Activation only registers things. The agent loads when it is first needed, and each SDK later still.
import * as vscode from "vscode";
import type { App } from "./app.ts";
import type { Manifest } from "./manifest.ts";
import { LAST_CONVERSATION } from "./state-keys.ts";

let loading: Promise<App> | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const statusItem = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  Object.assign(statusItem, { name: "Simmer", text: "$(flame) Simmer", command: "simmer.chat.focus" });
  statusItem.show();

  const app = (): Promise<App> =>
    (loading ??= import("./app.ts")
      .then(({ startApp }) => startApp(context, statusItem))
      .catch((error: unknown) => {
        loading = undefined;
        void vscode.window.showErrorMessage(error instanceof Error ? error.message : String(error));
        throw error;
      }));

  const view = (name: "chat" | "cache"): vscode.Disposable =>
    vscode.window.registerWebviewViewProvider(
      `simmer.${name}`,
      {
        resolveWebviewView: async (container) => {
          (await app())[name].attach(container);
        },
      },
      { webviewOptions: { retainContextWhenHidden: true } },
    );

  const commands = (context.extension.packageJSON as Manifest).contributes.commands.map(({ command }) =>
    vscode.commands.registerCommand(command, async (argument: unknown) => (await app()).runCommand(command, argument)),
  );
  const tab = (name: "chat" | "compare"): vscode.Disposable =>
    vscode.window.registerWebviewPanelSerializer(`simmer.${name}Tab`, {
      deserializeWebviewPanel: async (panel, state: { conversation?: string } | undefined) =>
        (await app()).restoreTab(panel, state?.conversation ?? "none"),
    });
  context.subscriptions.push(statusItem, view("chat"), view("cache"), tab("chat"), tab("compare"), ...commands);
  // The status bar and the idle work need the conversations that were open before a reload.
  if (context.workspaceState.get(LAST_CONVERSATION)) setTimeout(() => void Promise.allSettled([app()]));
}

export async function deactivate(): Promise<void> {
  await (await loading)?.close();
}
