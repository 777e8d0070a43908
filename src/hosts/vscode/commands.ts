// What each command of package.json does. The views' buttons run the same commands.
import * as vscode from "vscode";
import { addFiles, addSelection, answerProposal, resume } from "./actions/composing.ts";
import { compact, setCap } from "./actions/context.ts";
import { branch, exportLedger, exportMarkdown, newConversation, rename } from "./actions/conversations.ts";
import { showHistory } from "./actions/history.ts";
import { checkProviderCache, setKey } from "./actions/keys.ts";
import { applyWaiting, chooseEffort, chooseModel } from "./actions/models.ts";
import type { App } from "./app.ts";

export const COMMANDS: Record<string, (app: App, argument: unknown) => unknown> = {
  "simmer.focus": ({ chat }) => chat.focus(),
  "simmer.newConversation": newConversation,
  "simmer.history": showHistory,
  "simmer.rename": (app) => rename(app, app.session.conversation.id),
  "simmer.branch": (app) => branch(app, app.session.conversation.id),
  "simmer.exportMarkdown": (app) => exportMarkdown(app, app.session.conversation.id),
  "simmer.exportCsv": (app) => exportLedger(app, "csv"),
  "simmer.exportJson": (app) => exportLedger(app, "json"),
  "simmer.stop": ({ session }) => session.agent.stop(),
  "simmer.continue": resume,
  "simmer.compact": (app, focus) => compact(app, typeof focus === "string" ? focus : undefined),
  "simmer.undoCompaction": ({ session }) => session.agent.undoCompaction(),
  "simmer.setCap": setCap,
  "simmer.addSelection": addSelection,
  "simmer.addFile": (app, uri) => addFiles(app, uri instanceof vscode.Uri ? [uri] : []),
  "simmer.acceptEdit": (app, uri) => answerProposal(app, uri, true),
  "simmer.rejectEdit": (app, uri) => answerProposal(app, uri, false),
  "simmer.setKey": setKey,
  "simmer.chooseModel": chooseModel,
  "simmer.chooseEffort": chooseEffort,
  "simmer.applyChanges": applyWaiting,
  "simmer.checkCache": checkProviderCache,
  "simmer.reviewServers": ({ editor }) => editor.mcp.review(),
  "simmer.openCache": ({ cache }) => {
    cache.openTab();
  },
  "simmer.openSettings": ({ editor }) =>
    vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${editor.context.extension.id}`),
};
