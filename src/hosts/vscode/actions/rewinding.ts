import * as vscode from "vscode";
import { planRestore, restore, type Restoration } from "../../../session/restore.ts";
import { counted } from "../../../util/format.ts";
import type { App } from "../app.ts";
import { confirm } from "../dialogs.ts";
import type { Draft } from "../../../presenter/chat-protocol.ts";
import { draftOf, resume, submit } from "./composing.ts";

interface Scope extends vscode.QuickPickItem {
  files: boolean;
  conversation: boolean;
}

async function pickScope(plan: readonly Restoration[], resending: boolean): Promise<Scope | undefined> {
  const restores = `Restores ${counted(plan.length, "file")}`;
  const conversationOnly = {
    label: "Conversation only",
    description: "Files stay as they are",
    files: false,
    conversation: true,
  };
  if (plan.length === 0) {
    const goAhead =
      resending ||
      (await confirm(
        "Rewind to this message?",
        "The model forgets it and all that follows. The message returns to the composer.",
        "Rewind",
      ));
    return goAhead ? conversationOnly : undefined;
  }
  const scopes = [
    { label: "Conversation and files", description: restores, files: true, conversation: true },
    conversationOnly,
    ...(resending ? [] : [{ label: "Files only", description: restores, files: true, conversation: false }]),
  ];
  return vscode.window.showQuickPick(scopes, { title: "Rewind to before this message" });
}

async function mayOverwrite({ editor }: App, plan: readonly Restoration[]): Promise<boolean> {
  const names = plan.filter(({ overwritesUser }) => overwritesUser).map(({ path }) => editor.workspace.nameOf(path));
  const detail = `These have changes that Simmer did not make:\n${names.slice(0, 20).join("\n")}`;
  return (
    names.length === 0 || confirm(`Overwrite your edits in ${counted(names.length, "file")}?`, detail, "Overwrite")
  );
}

/** Gives the message back if the conversation was rewound. */
async function goBack(app: App, message: number, resending: boolean): Promise<Draft | undefined> {
  const { agent, conversation } = app.session;
  const refuseWhileWorking = (): void => {
    if (agent.activity) throw new Error("Simmer is working. Stop it first, or wait until it is done.");
  };
  refuseWhileWorking();
  const plan = (): Promise<Restoration[]> => planRestore(conversation, agent.host.files, message);
  const scope = await pickScope(await plan(), resending);
  if (scope?.files) {
    // The user may have typed while the question was open.
    const fresh = await plan();
    if (!(await mayOverwrite(app, fresh))) return undefined;
    refuseWhileWorking();
    await restore(conversation, agent.host.files, fresh);
  }
  return scope?.conversation ? draftOf(await agent.rewind(message), conversation) : undefined;
}

export async function rewind(app: App, message: number): Promise<void> {
  const draft = await goBack(app, message, false);
  if (draft) await app.chat.compose(draft);
}

/** Whatever goes wrong, the new text ends up sent or in the composer. */
export async function resend(app: App, message: number, text: string): Promise<void> {
  let unsent: Draft | undefined = { text, attachments: [], images: [] };
  try {
    const original = await goBack(app, message, true);
    if (!original) return;
    await submit(app, (unsent = { ...original, text }));
    unsent = undefined;
  } finally {
    if (unsent) await app.chat.compose(unsent);
  }
  await resume(app);
}
