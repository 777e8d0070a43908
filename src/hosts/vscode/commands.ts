// What each command of package.json does. The views' buttons run the same commands.
import * as vscode from "vscode";
import { addFiles, addSelection, answerProposal } from "./actions/composing.ts";
import { branch, close, exportLedger, exportMarkdown, newConversation, rename } from "./actions/conversations.ts";
import { showHistory } from "./actions/history.ts";
import { applyWaiting, chooseEffort, chooseModel, setKey } from "./actions/models.ts";
import { checkProviderCache, showProviders } from "./actions/providers.ts";
import { pickToRevert, review } from "./actions/review.ts";
import { letCommandsRead, manageRules } from "./actions/rules.ts";
import { showServers } from "./actions/servers.ts";
import { compact, setCap } from "./actions/spending.ts";
import type { Ui } from "./actions/ui.ts";
import { compare, openWaysForm } from "./actions/ways.ts";
import { bringHome, newInWorktree, removeWorktree } from "./actions/worktrees.ts";
import { reporting, withoutIcons } from "./dialogs.ts";
import type { Manifest } from "./manifest.ts";

export const COMMANDS: Record<string, (ui: Ui, argument: unknown) => unknown> = {
  "simmer.focus": ({ chat, views }) => views.reveal(chat),
  "simmer.newConversation": newConversation,
  "simmer.newInWorktree": newInWorktree,
  "simmer.openInTab": ({ chat, views }) => views.openInTab(chat),
  "simmer.close": close,
  "simmer.tryWays": (ui) => openWaysForm(ui),
  "simmer.compareWays": (ui) => compare(ui),
  "simmer.review": review,
  "simmer.revertFile": pickToRevert,
  "simmer.applyWorktree": ({ chat }) => bringHome(chat),
  "simmer.removeWorktree": removeWorktree,
  "simmer.history": showHistory,
  "simmer.rename": (ui) => rename(ui, ui.chat.session.id, ui.chat.session.log.state.choices.title),
  "simmer.branch": (ui) => branch(ui, ui.chat.session.id),
  "simmer.exportMarkdown": (ui) => exportMarkdown(ui, ui.chat.session.id),
  "simmer.exportCsv": (ui) => exportLedger(ui, "csv"),
  "simmer.exportJson": (ui) => exportLedger(ui, "json"),
  "simmer.stop": ({ chat }) => chat.session.stop(),
  "simmer.continue": ({ chat }) => chat.work(chat.session.resume()),
  "simmer.compact": (ui, focus) => compact(ui, typeof focus === "string" ? focus : undefined),
  "simmer.undoCompaction": ({ chat }) => chat.session.undoCompaction(),
  "simmer.undoRewind": ({ chat }) => chat.session.undoRewind(),
  "simmer.setCap": setCap,
  "simmer.addSelection": addSelection,
  "simmer.addFile": (ui, uri) => addFiles(ui, uri instanceof vscode.Uri ? [uri] : []),
  "simmer.acceptEdit": (ui, uri) => answerProposal(ui, uri, true),
  "simmer.rejectEdit": (ui, uri) => answerProposal(ui, uri, false),
  "simmer.providers": showProviders,
  "simmer.setKey": setKey,
  "simmer.chooseModel": chooseModel,
  "simmer.chooseEffort": chooseEffort,
  "simmer.applyChanges": applyWaiting,
  "simmer.checkCache": checkProviderCache,
  "simmer.reviewServers": ({ editor }) => editor.mcp.review(),
  "simmer.showServers": showServers,
  "simmer.showContext": async ({ chat, views }) => {
    await views.reveal(chat);
    await chat.session.send({ text: "/context" });
  },
  "simmer.manageRules": manageRules,
  "simmer.letCommandsRead": letCommandsRead,
  "simmer.openWorkspaceSettings": ({ editor }) =>
    vscode.commands.executeCommand("workbench.action.openWorkspaceSettings", {
      query: `@ext:${editor.context.extension.id} @modified`,
    }),
  "simmer.openCache": ({ cache }) => {
    cache.openTab();
  },
  "simmer.showSpending": ({ spending }) => {
    spending.open();
  },
  "simmer.openSettings": ({ editor }) =>
    vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${editor.context.extension.id}`),
};

export const runCommand = (ui: Ui, name: string, argument: unknown): Promise<unknown> =>
  reporting(() => COMMANDS[name]?.(ui, argument));

const MENU = [
  "openInTab",
  "tryWays",
  "review",
  "revertFile",
  "compact",
  "setCap",
  "showContext",
  "rename",
  "branch",
  "exportMarkdown",
  "close",
];
const WORKTREE_MENU = ["applyWorktree", "removeWorktree"];

/** The commands for one conversation. A view's own menu cannot tell which conversation it was opened on. */
export async function showMenu(ui: Ui): Promise<void> {
  const { commands } = (ui.editor.context.extension.packageJSON as Manifest).contributes;
  const items = [...(ui.chat.glance.isInWorktree ? WORKTREE_MENU : []), ...MENU]
    .flatMap((name) => commands.find(({ command }) => command === `simmer.${name}`) ?? [])
    .map(({ command, title, icon = "$(blank)" }) => ({ command, label: `${icon} ${title}` }));
  const picked = await vscode.window.showQuickPick(items, { title: withoutIcons(ui.chat.title) });
  if (picked) await runCommand(ui, picked.command, undefined);
}
