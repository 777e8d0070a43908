import * as vscode from "vscode";
import { counted, visibly } from "../../../util/format.ts";
import { withoutIcons } from "../dialogs.ts";
import type { Ui } from "./ui.ts";

export async function manageRules({ chat: { session }, editor }: Ui): Promise<void> {
  const items = session
    .rules()
    .map((rule) => ({ rule, label: withoutIcons(visibly(rule.label)), description: withoutIcons(rule.meaning) }));
  const typed = editor.settings.current.alwaysAllow.length;
  const others = typed > 0 ? ` simmer.alwaysAllow has ${counted(typed, "more rule")}, for all workspaces.` : "";
  if (items.length === 0) {
    void vscode.window.showInformationMessage(`This workspace has no rules.${others}`);
    return;
  }
  const picked = await vscode.window.showQuickPick(items, {
    title: "This workspace's rules",
    placeHolder: `Tick the rules to remove.${others}`,
    canPickMany: true,
  });
  if (!picked?.length) return;
  session.removeRules(picked.map(({ rule }) => rule));
  void vscode.window.showInformationMessage(`Removed ${counted(picked.length, "rule")}.`);
}

export async function letCommandsRead({ chat }: Ui, uri: unknown): Promise<void> {
  const path =
    uri instanceof vscode.Uri
      ? uri.fsPath
      : await vscode.window.showInputBox({
          title: "Let this workspace's sandboxed commands read a file or folder",
          prompt: "What they print of it reaches the model.",
          placeHolder: ".env",
        });
  if (path?.trim()) await chat.session.letCommandsRead(path.trim());
}
