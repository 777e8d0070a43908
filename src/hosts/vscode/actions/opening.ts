// From a click in the chat to an editor tab.
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { callsIn, wholeText, type LogRecord, type Session } from "../../../session/index.ts";
import { opening } from "../../../util/text.ts";
import { columnForFiles } from "../editor/documents.ts";
import type { Ui } from "./ui.ts";

const TAB_NAME_LENGTH = 40;

export async function openFile({ chat }: Ui, given: string, line: number | undefined): Promise<void> {
  const { path, name } = await chat.paths.locate(given);
  if (!existsSync(path)) throw new Error(`${name} does not exist.`);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path), {
    selection,
    viewColumn: columnForFiles(),
  });
}

const outputName = (command: string): string => `${opening(command, TAB_NAME_LENGTH).replace(/[\\/]/g, " ")}.log`;

function tabNameOf(record: LogRecord, records: readonly LogRecord[], { services }: Session): string {
  if (record.type === "jobEnded") return outputName(record.command);
  if (record.type !== "result") return "Message.txt";
  const calls = records.flatMap((one) => (one.type === "assistant" && one.id < record.id ? callsIn(one.blocks) : []));
  const call = calls.findLast(({ id }) => id === record.callId);
  const { kind, label = record.tool, subject = "" } = call ? services.tools.describe(call) : {};
  return outputName(kind === "execute" && subject ? subject : `${label} ${subject}`);
}

export async function openRecord({ chat: { session }, editor }: Ui, id: number, subagent?: string): Promise<void> {
  const records = subagent ? await session.subagentRecords(subagent) : session.log.records;
  const record = records.find((one) => one.id === id);
  const text = record && wholeText(record, session.log.blobs);
  if (!record || text === undefined) return;
  const uri = editor.documents.uriFor(tabNameOf(record, records, session), text);
  await vscode.window.showTextDocument(uri, { viewColumn: columnForFiles() });
}

/** As far as it has come. */
export async function openJob({ chat: { session }, editor }: Ui, id: number): Promise<void> {
  const command = session.status().jobs.find((job) => job.id === id)?.command ?? `Job ${id}`;
  const text = (await session.jobOutput(id)) || "It has printed nothing yet.";
  const end = new vscode.Position(text.split("\n").length, 0);
  await vscode.window.showTextDocument(editor.documents.uriFor(outputName(command), text), {
    selection: new vscode.Range(end, end),
    viewColumn: columnForFiles(),
  });
}
