import * as vscode from "vscode";
import { formatUsd } from "../../../util/format.ts";
import type { App } from "../app.ts";
import { withCancel } from "../dialogs.ts";

export async function compact({ session }: App, focus: string | undefined): Promise<void> {
  const title = session.agent.activity ? "Simmer will compact once this turn is done" : "Compacting the conversation";
  const result = await withCancel(title, (signal) =>
    Promise.race([
      session.work(session.agent.compact(focus, signal)),
      new Promise((resolve) => {
        signal.addEventListener("abort", resolve);
      }),
    ]),
  );
  if (result === "nothing") void vscode.window.showInformationMessage("There is nothing to compact yet.");
}

const dollarsIn = (text: string): number => Number(text.trim().replace(/^\$/, ""));

export async function setCap({ session: { agent, conversation } }: App): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "Spending cap for this conversation, in dollars",
    prompt: `${formatUsd(conversation.spentUsd)} is spent so far. Simmer pauses at the cap. Leave this empty for none.`,
    value: agent.engine.guard.capUsd?.toFixed(2),
    validateInput: (text) =>
      Number.isFinite(dollarsIn(text)) && dollarsIn(text) >= 0 ? undefined : "Enter an amount such as 2.50.",
  });
  if (typed !== undefined) conversation.append({ type: "cap", usd: dollarsIn(typed) || null });
}
