import * as vscode from "vscode";
import type { Chats } from "./chats/chats.ts";

/** The "Simmer" output channel: fingerprints, usage and decisions. Error texts stay out, as they may quote a prompt. */
export function logRequests(chats: Chats): vscode.Disposable {
  const channel = vscode.window.createOutputChannel("Simmer", { log: true });
  const subscription = chats.onEvent(({ chat, event }) => {
    if (event.type !== "recorded") return;
    const record = { conversation: chat.id, ...event.record };
    if (record.type === "request" || record.type === "decision") channel.info(JSON.stringify(record));
    if (record.type === "response") channel.info(JSON.stringify({ ...record, error: undefined }));
  });
  return vscode.Disposable.from(subscription, channel);
}
