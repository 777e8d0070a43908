import * as vscode from "vscode";
import type { Listing } from "../../../session/index.ts";
import { formatDuration } from "../../../util/format.ts";
import { reporting, withoutIcons } from "../dialogs.ts";
import { branch, exportMarkdown, openConversation, remove, rename } from "./conversations.ts";
import type { Ui } from "./ui.ts";

type Action = (ui: Ui, id: string, title: string) => Promise<void>;

const BUTTONS: (vscode.QuickInputButton & { action: Action })[] = [
  { tooltip: "Rename", iconPath: new vscode.ThemeIcon("edit"), action: rename },
  { tooltip: "Branch", iconPath: new vscode.ThemeIcon("git-branch"), action: branch },
  { tooltip: "Export to Markdown", iconPath: new vscode.ThemeIcon("export"), action: exportMarkdown },
  { tooltip: "Delete", iconPath: new vscode.ThemeIcon("trash"), action: remove },
];

export async function showHistory(ui: Ui): Promise<void> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & Listing>();
  let searching = new AbortController();
  const fill = async (query: string): Promise<void> => {
    searching.abort();
    const { signal } = (searching = new AbortController());
    picker.busy = true;
    const listings = await ui.sessions.list(query.trim(), signal);
    if (signal.aborted) return;
    picker.busy = false;
    picker.placeholder = listings.length > 0 ? "Search titles and messages" : "No conversations yet";
    picker.items = listings.map((listing) => ({
      ...listing,
      label: withoutIcons(listing.title),
      description: ui.chats.get(listing.id) ? "open" : `${formatDuration(Date.now() - listing.updatedAt)} ago`,
      buttons: BUTTONS,
      alwaysShow: true,
    }));
  };
  const act = (action: Action | undefined, listing: Listing | undefined): void => {
    picker.hide();
    if (listing) void reporting(() => action?.(ui, listing.id, listing.title));
  };
  picker.title = "Conversations in this workspace";
  picker.onDidChangeValue((query) => reporting(() => fill(query)));
  picker.onDidAccept(() => {
    act(openConversation, picker.selectedItems[0]);
  });
  picker.onDidTriggerItemButton(({ button, item }) => {
    act(BUTTONS.find((own) => own === button)?.action, item);
  });
  picker.onDidHide(() => {
    searching.abort();
    picker.dispose();
  });
  picker.show();
  await fill("");
}
