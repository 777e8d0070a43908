import * as vscode from "vscode";
import { formatUsd } from "../../../util/format.ts";
import { withCancel } from "../dialogs.ts";
import type { Ui } from "./ui.ts";

export async function compact({ chat }: Ui, focus: string | undefined): Promise<void> {
  const { session } = chat;
  const title = session.status().activity
    ? "Simmer will compact once this turn is done"
    : "Compacting the conversation";
  await withCancel(title, (signal) => chat.work(session.compact(focus, signal)));
}

const dollarsIn = (text: string): number => Number(text.trim().replace(/^\$/, ""));

export async function setCap({ chat: { session } }: Ui): Promise<void> {
  const { countedUsd, capUsd } = session.status();
  const typed = await vscode.window.showInputBox({
    title: "Spending cap for this conversation, in dollars",
    prompt: `${formatUsd(countedUsd)} is spent so far. Simmer pauses at the cap. Leave this empty for none.`,
    value: capUsd?.toFixed(2),
    validateInput: (text) =>
      Number.isFinite(dollarsIn(text)) && dollarsIn(text) >= 0 ? undefined : "Enter an amount such as 2.50.",
  });
  if (typed !== undefined) session.setCap(dollarsIn(typed) || null);
}
