import * as vscode from "vscode";
import type { ShownEvent } from "./shown.ts";

/** The "Simmer" output channel: fingerprints, usage and decisions. Error texts stay out, as they may quote a prompt. */
export function logRequests(onEvent: vscode.Event<ShownEvent>): vscode.Disposable {
  const channel = vscode.window.createOutputChannel("Simmer", { log: true });
  const subscription = onEvent((event) => {
    if (event.type !== "recorded") return;
    const { record } = event;
    if (record.type === "request" || record.type === "decision") channel.info(JSON.stringify(record));
    if (record.type === "response") channel.info(JSON.stringify({ ...record, error: undefined }));
  });
  return vscode.Disposable.from(subscription, channel);
}
