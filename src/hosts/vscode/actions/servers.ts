// The one screen for MCP servers.
import * as vscode from "vscode";
import { describeServer, type ServerStatus } from "../../../session/index.ts";
import { reporting, withoutIcons } from "../dialogs.ts";
import type { Ui } from "./ui.ts";

const ICONS: Record<ServerStatus["state"], string> = {
  starting: "loading~spin",
  running: "pass",
  needsUser: "key",
  failed: "error",
  stopped: "debug-stop",
};

const RESTART = { iconPath: new vscode.ThemeIcon("debug-restart"), tooltip: "Restart" };
const OUTPUT = { iconPath: new vscode.ThemeIcon("output"), tooltip: "Open its output" };
const FORGET = { iconPath: new vscode.ThemeIcon("sign-out"), tooltip: "Forget its sign-in and values" };

interface Item extends vscode.QuickPickItem {
  /** Undefined for one that waits for approval. */
  server?: ServerStatus;
}

function itemFor(server: ServerStatus): Item {
  const { name, state, problem, mayHaveSecrets } = server;
  return {
    server,
    label: `$(${ICONS[state]}) ${withoutIcons(name)}`,
    description: describeServer(server),
    // Last line first, since only the start of this one fits.
    detail: problem && withoutIcons(problem.split("\n").reverse().join(" · ")),
    buttons: [RESTART, OUTPUT, ...(mayHaveSecrets ? [FORGET] : [])],
  };
}

export async function showServers({ chat, editor: { mcp, documents } }: Ui): Promise<void> {
  const hub = chat.session.services.tools.mcp;
  await mcp.reload();
  const list = vscode.window.createQuickPick<Item>();
  const show = (): void => {
    const waiting = mcp.unapproved.map(({ name }) => ({
      label: `$(shield) ${withoutIcons(name)}`,
      description: "not approved",
    }));
    list.items = [...hub.statuses.map(itemFor), ...waiting];
    list.placeholder =
      list.items.length > 0
        ? "Pick one to restart it, sign in or approve it"
        : "None yet. Add one to .mcp.json or ~/.agents/mcp.json";
  };
  const act = ({ server }: Item, button: vscode.QuickInputButton): Promise<unknown> =>
    reporting(async () => {
      if (!server) return mcp.review();
      if (button === FORGET) return hub.forget(server.name);
      if (button === RESTART) return hub.restart(server.name);
      const text = server.output || (server.problem ?? "It has printed nothing.");
      return vscode.window.showTextDocument(documents.uriFor("MCP server.log", text));
    });
  const following = mcp.onDidChange(show);
  list.title = "MCP servers";
  list.onDidTriggerItemButton(({ item, button }) => act(item, button));
  list.onDidAccept(() => list.selectedItems[0] && act(list.selectedItems[0], RESTART));
  list.onDidHide(() => {
    following.dispose();
    list.dispose();
  });
  show();
  list.show();
}
