// Log records and approvals, in the protocol's terms.
import type * as acp from "@agentclientprotocol/sdk";
import { subjectOf } from "../../session/call-subject.ts";
import { noticeOf } from "../../presenter/notices.ts";
import type { Block } from "../../log/content.ts";
import { formatTokens } from "../../util/format.ts";
import type { LogRecord } from "../../log/records.ts";
import type { Delta } from "../../providers/formats/wire.ts";
import type { Question } from "../../tools/approval/rules.ts";

const TOOL_KINDS: Record<string, acp.ToolKind> = {
  read: "read",
  edit: "edit",
  write: "edit",
  shell: "execute",
  search: "search",
  recall: "search",
  todo: "think",
};
const PLAN_STATUS = { pending: "pending", active: "in_progress", done: "completed" } as const;

const textContent = (text: string): acp.ToolCallContent => ({ type: "content", content: { type: "text", text } });

export const chunkOf = ({ type, text }: Delta): acp.SessionUpdate => ({
  sessionUpdate: type === "text" ? "agent_message_chunk" : "agent_thought_chunk",
  content: { type: "text", text },
});

export const aside = (text: string): acp.SessionUpdate => chunkOf({ type: "text", text: `\n\n${text}\n\n` });

function blockUpdates(block: Block, replaying: boolean): acp.SessionUpdate[] {
  if (block.type !== "call") return replaying && block.text ? [chunkOf(block)] : [];
  const title = `${block.name} ${subjectOf(block)}`.trim();
  const kind = TOOL_KINDS[block.name] ?? "other";
  return [
    {
      sessionUpdate: "tool_call",
      toolCallId: block.id,
      title,
      kind,
      status: "pending",
      rawInput: JSON.parse(block.args),
    },
  ];
}

/** `replaying`: the client has seen neither the user's messages nor the streamed text. */
export function updatesFor(record: LogRecord, replaying: boolean): acp.SessionUpdate[] {
  switch (record.type) {
    case "user":
      return replaying
        ? [{ sessionUpdate: "user_message_chunk", content: { type: "text", text: record.input.text } }]
        : [];
    case "assistant":
      return record.blocks.flatMap((block) => blockUpdates(block, replaying));
    case "result": {
      const status = record.isError ? "failed" : "completed";
      const entries = record.todos?.map((todo) => ({
        content: todo.text,
        status: PLAN_STATUS[todo.status],
        priority: "medium" as const,
      }));
      return [
        { sessionUpdate: "tool_call_update", toolCallId: record.callId, status, content: [textContent(record.text)] },
        ...(entries ? [{ sessionUpdate: "plan" as const, entries }] : []),
      ];
    }
    case "checkpoint":
      return [
        aside(`Compacted from ${formatTokens(record.tokensBefore)} to ${formatTokens(record.tokensAfter)} tokens.`),
      ];
    default: {
      const notice = noticeOf(record);
      // An error ends the prompt, and the client shows that itself.
      return notice && (replaying || notice.level !== "error") ? [aside(notice.text)] : [];
    }
  }
}

export function permissionRequest(
  sessionId: string,
  question: Question,
  fallbackId: string,
): acp.RequestPermissionRequest {
  const { title, detail, warning, diff, rule, callId } = question;
  const content: acp.ToolCallContent[] = [warning, detail].flatMap((text) => (text ? [textContent(text)] : []));
  if (diff) content.push({ type: "diff", path: diff.path, oldText: diff.before, newText: diff.after });
  return {
    sessionId,
    toolCall: { toolCallId: callId ?? fallbackId, title: question.kind === "command" ? detail : title, content },
    options: [
      { optionId: "allow", name: question.kind === "continue" ? "Continue" : "Allow", kind: "allow_once" },
      ...(rule ? [{ optionId: "always", name: `Always allow ${rule}`, kind: "allow_always" as const }] : []),
      { optionId: "reject", name: question.kind === "continue" ? "Pause" : "Reject", kind: "reject_once" },
    ],
  };
}
