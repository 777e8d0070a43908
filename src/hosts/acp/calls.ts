// Tool calls as a client shows them: where each works, what it prints meanwhile, and the diff that it leaves.
import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type * as acp from "@agentclientprotocol/sdk";
import {
  callsIn,
  type Call,
  type LogRecord,
  type RecordOf,
  type Services,
  type Session,
  type ToolKind,
} from "../../session/index.ts";
import { coalesced } from "../../util/async.ts";
import { fenced, readable, sliceText } from "../../util/text.ts";
import { textContent } from "./updates.ts";

const TOOL_KINDS: Record<ToolKind, acp.ToolKind> = {
  read: "read",
  edit: "edit",
  create: "edit",
  execute: "execute",
  search: "search",
  recall: "search",
  plan: "think",
  question: "other",
  delegate: "other",
  external: "other",
};

const LIVE_LENGTH = 4000;
const LIVE_MS = 100;
const MAX_DIFF_BYTES = 1_000_000;

interface Running {
  isEdit: boolean;
  changes: RecordOf<"changed">["changes"];
  printed: string;
  hasNews: boolean;
}

export class Calls {
  private readonly running = new Map<string, Running>();
  private readonly flushSoon = coalesced(LIVE_MS, () => {
    for (const [toolCallId, call] of this.running) {
      if (!call.hasNews) continue;
      call.hasNews = false;
      const content = [textContent(fenced(stripVTControlCharacters(call.printed)))];
      this.tell({ sessionUpdate: "tool_call_update", toolCallId, status: "in_progress", content });
    }
  });

  constructor(
    private readonly session: Session,
    private readonly services: Services,
    private readonly tell: (update: acp.SessionUpdate) => void,
  ) {}

  show(record: LogRecord): void {
    if (record.type === "assistant") for (const block of record.blocks) if (block.type === "call") this.begin(block);
    if (record.type === "changed" && record.by === "agent")
      this.running.get(record.callId ?? "")?.changes.push(...record.changes);
    if (record.type === "result") this.end(record);
  }

  print(callId: string, text: string): void {
    const call = this.running.get(callId);
    if (!call) return;
    const whole = call.printed + text;
    [call.printed, call.hasNews] = [sliceText(whole, whole.length - LIVE_LENGTH), true];
    this.flushSoon();
  }

  /** The protocol has no calls within a call, so a subagent's come as its output. */
  showStep(callId: string, record: LogRecord): void {
    for (const call of record.type === "assistant" ? callsIn(record.blocks) : []) {
      const { label, subject } = this.services.tools.describe(call);
      this.print(callId, `${label} ${subject}\n`);
    }
  }

  private begin(call: Call): void {
    const { kind, label, subject } = this.services.tools.describe(call);
    const rawInput = JSON.parse(call.args) as { offset?: unknown };
    const isEdit = TOOL_KINDS[kind] === "edit";
    const isAtFile = (isEdit || kind === "read") && subject && !/^https?:/i.test(subject);
    const line = typeof rawInput.offset === "number" && rawInput.offset > 0 ? Math.floor(rawInput.offset) : undefined;
    this.running.set(call.id, { isEdit, changes: [], printed: "", hasNews: false });
    this.tell({
      sessionUpdate: "tool_call",
      toolCallId: call.id,
      title: `${label} ${subject}`.trim(),
      kind: TOOL_KINDS[kind],
      status: "pending",
      rawInput,
      ...(isAtFile && { locations: [{ path: resolve(this.services.workspace.paths.cwd, subject), line }] }),
    });
  }

  private end({ callId, isError, text }: RecordOf<"result">): void {
    const call = this.running.get(callId);
    this.running.delete(callId);
    const diffs = call?.isEdit && !isError ? call.changes.flatMap((change) => this.diffOf(change)) : [];
    this.tell({
      sessionUpdate: "tool_call_update",
      toolCallId: callId,
      status: isError ? "failed" : "completed",
      content: [...diffs, textContent(fenced(text))],
    });
  }

  private diffOf({ path, before, after }: Running["changes"][number]): acp.ToolCallContent[] {
    const textOf = (version: typeof before): string | undefined => {
      const bytes = version?.type === "file" ? this.session.log.blobs.find(version.hash) : undefined;
      return bytes && bytes.length <= MAX_DIFF_BYTES && isUtf8(bytes) ? String(bytes) : undefined;
    };
    const [oldText, newText] = [textOf(before), textOf(after)];
    return newText === undefined || (before && oldText === undefined)
      ? []
      : [{ type: "diff", path: readable(path), oldText, newText }];
  }
}
