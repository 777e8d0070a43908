import * as vscode from "vscode";
import { addressed, type Intent } from "../../presenter/intent.ts";
import { reporting } from "./dialogs.ts";

export type PageName = "chat" | "cache" | "spending" | "compare";

export type Container = vscode.WebviewView | vscode.WebviewPanel;

/** Fires when it comes into sight, and at some other changes. */
export const onShown = (container: Container): vscode.Event<unknown> =>
  "viewColumn" in container ? container.onDidChangeViewState : container.onDidChangeVisibility;

/** Loads a view's bundle into a webview. The page can reach no host and run no script but its own. */
export class Pages {
  constructor(
    private readonly extension: vscode.Uri,
    private readonly storage: string,
    private readonly onIntent: (
      intent: Exclude<Intent, { type: "ready" }>,
      conversation: string | undefined,
    ) => unknown,
  ) {}

  newTab(
    name: PageName,
    options?: vscode.WebviewPanelOptions,
    column: vscode.ViewColumn = vscode.ViewColumn.Active,
  ): vscode.WebviewPanel {
    const tab = vscode.window.createWebviewPanel(`simmer.${name}Tab`, `Simmer ${name}`, column, options);
    tab.iconPath = vscode.Uri.joinPath(this.extension, "media", "icon.png");
    return tab;
  }

  load(webview: vscode.Webview, name: PageName, onReady?: () => void): void {
    const root = vscode.Uri.joinPath(this.extension, "dist", "webview");
    const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
    const nonce = crypto.randomUUID();
    const own = webview.cspSource;
    webview.options = { enableScripts: true, localResourceRoots: [root, vscode.Uri.file(this.storage)] };
    webview.onDidReceiveMessage((message: unknown) =>
      reporting(async () => {
        const { intent, conversation } = addressed.parse(message);
        if (intent.type === "ready") onReady?.();
        else await this.onIntent(intent, conversation);
      }),
    );
    webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src ${own} data:; style-src ${own}; font-src ${own}; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Simmer ${name}</title>
    <link rel="stylesheet" href="${address(`${name}.css`)}">
  </head>
  <body data-view="${name}"><script nonce="${nonce}" src="${address(`${name}.js`)}"></script></body>
</html>`;
  }
}
