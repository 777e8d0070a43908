import * as vscode from "vscode";
import type { SessionEvent } from "./session.ts";

/** The "Simmer" output channel: fingerprints, usage and decisions. Error texts stay out, as they may quote a prompt. */
export function logRequests(onEvent: vscode.Event<SessionEvent>): vscode.Disposable {
  const channel = vscode.window.createOutputChannel("Simmer", { log: true });
  const subscription = onEvent((event) => {
    if (event.type !== "record") return;
    const { record } = event;
    if (record.type === "request" || record.type === "decision") channel.info(JSON.stringify(record));
    if (record.type === "response") channel.info(JSON.stringify({ ...record, error: undefined }));
  });
  return vscode.Disposable.from(subscription, channel);
}
