// How each kind of record looks in the chat. Texts are bounded, so that no row is slow to send or draw.
import { detourOf, summaryUsdOf } from "../cache/receipts.ts";
import { kindOfChange, type FileChange, type Version } from "../log/changes.ts";
import { textIn, type Call } from "../log/content.ts";
import type { LogRecord, RecordOf } from "../log/records.ts";
import type { Wait } from "../request/waiting.ts";
import { taskIn } from "../session/subagents.ts";
import type { CallDescription } from "../tools/registry.ts";
import { sum } from "../util/collections.ts";
import { formatTokens } from "../util/format.ts";
import { cutMiddle, sliceText } from "../util/text.ts";
import type {
  ChangedFile,
  CompactionRow,
  ReplyRow,
  RewindReportRow,
  Row,
  RowBody,
  SubagentView,
  ToolRow,
  UserRow,
} from "./chat-protocol.ts";
import { describeWait, type Notice } from "./notices.ts";

const USER_TEXT_LENGTH = 10_000;
export const OUTPUT_LENGTH = 3000;
export const LISTED_FILES = 50;

export type NameOf = (path: string) => string;

const blobOf = (version: Version | undefined): string | undefined =>
  version?.type === "file" ? version.hash : undefined;

export const changedFile = (change: FileChange, nameOf: NameOf): ChangedFile => ({
  path: change.path,
  name: nameOf(change.path),
  kind: kindOfChange(change),
  before: blobOf(change.before),
  after: blobOf(change.after),
});

export const listed = (changes: readonly FileChange[], nameOf: NameOf): ChangedFile[] =>
  changes.slice(0, LISTED_FILES).map((change) => changedFile(change, nameOf));

export const userRow = ({ input }: RecordOf<"user">, pinned: boolean): UserRow => ({
  kind: "user",
  text: sliceText(input.text, 0, USER_TEXT_LENGTH),
  cut: input.text.length > USER_TEXT_LENGTH,
  attachments: input.attachments.map(({ label }) => label),
  images: input.images.map(({ hash }) => hash),
  pinned,
});

export const replyRow = ({ blocks, stop }: RecordOf<"assistant">): ReplyRow => ({
  kind: "reply",
  thinking: blocks.flatMap((block) => (block.type === "reasoning" && block.text ? [block.text] : [])).join("\n\n"),
  text: textIn(blocks),
  stopped: stop === "cancelled",
});

export interface CallProgress {
  call: Call;
  liveOutput: string;
  result?: RecordOf<"result">;
  /** The end of the job that it went on as. */
  jobEnd?: RecordOf<"jobEnded">;
  /** By path, from how the call found each file to how it left it. */
  changes?: Map<string, FileChange>;
  subagent?: SubagentProgress;
}

export interface SubagentProgress extends Pick<RecordOf<"subagent">, "name" | "number" | "state"> {
  usd?: number;
  wait?: Wait;
  isAsking?: boolean;
}

function subagentView(
  { name, number, state, usd, wait, isAsking }: SubagentProgress,
  hasResult: boolean,
): SubagentView {
  // After a crash, only the call's result tells that it has ended.
  if (state !== "running" || hasResult)
    return { name, number, usd, wait: undefined, state: state === "running" ? "cancelled" : state };
  return { name, number, usd, wait: wait && describeWait(wait), state: isAsking ? "needsYou" : state };
}

/** A subagent's row offers nothing that acts on a conversation. */
export function asSubagentRow(row: Row): Row {
  const { index, record, rewound } = row;
  if (row.kind === "user") return { ...row, text: taskIn(row.text) };
  if (row.kind !== "compaction") return row;
  const text = `Compacted from ${formatTokens(row.tokensBefore)} to ${formatTokens(row.tokensAfter)} tokens.`;
  return { kind: "notice", level: "info", text, index, record, rewound };
}

function stateOf({ result, jobEnd }: Pick<CallProgress, "result" | "jobEnd">): ToolRow["state"] {
  if (!result) return "running";
  if (jobEnd) return jobEnd.outcome === "stopped" ? "cancelled" : jobEnd.outcome;
  if (result.skipped) return "skipped";
  return result.halted ?? (result.isError ? "failed" : result.job ? "background" : "done");
}

function outputOf({ liveOutput, result, jobEnd }: Omit<CallProgress, "call">): string {
  if (jobEnd) return `${jobEnd.lastLines}\n[${jobEnd.ending}]`.trimStart();
  return result ? cutMiddle(result.text, OUTPUT_LENGTH, "Open it to see all.") : liveOutput;
}

export const toolRow = (
  { liveOutput, result, jobEnd, changes, subagent }: CallProgress,
  { kind, label, subject }: CallDescription,
  nameOf: NameOf,
): ToolRow => ({
  kind: "tool",
  toolKind: kind,
  label,
  subject,
  state: stateOf({ result, jobEnd }),
  output: outputOf({ liveOutput, result, jobEnd }),
  result: (jobEnd ?? result)?.id,
  changes: listed([...(changes?.values() ?? [])], nameOf),
  subagent: subagent && subagentView(subagent, result !== undefined),
  images: result?.images?.map(({ hash }) => hash) ?? [],
});

export function compactionRow(
  checkpoint: RecordOf<"checkpoint">,
  summary: RecordOf<"summary">,
  records: readonly LogRecord[],
): CompactionRow {
  const { tokensBefore, tokensAfter } = checkpoint;
  const attempts = records
    .filter((record) => record.type === "response")
    .filter(({ request, usage }) => usage && summary.requests.includes(request));
  const usd = summaryUsdOf(attempts);
  const text = summary.text || "The provider keeps this summary encrypted.";
  return { kind: "compaction", route: summary.route, reason: detourOf(summary), usd, text, tokensBefore, tokensAfter };
}

function rewindReportRow(record: RecordOf<"rewound">, notice: Notice): RewindReportRow {
  const first = <Item>(items: Item[]): Item[] => items.slice(0, LISTED_FILES);
  const { restored, deleted, left } = record;
  const unlisted = sum([restored, deleted, left], ({ length }) => Math.max(0, length - LISTED_FILES));
  return {
    kind: "rewindReport",
    ...notice,
    restored: first(restored),
    deleted: first(deleted),
    left: first(left),
    unlisted,
  };
}

export function noticeRow(record: LogRecord, notice: Notice, nameAtHome: NameOf): RowBody {
  if (record.type === "applied") {
    const [marked, left] = [record.marked.slice(0, LISTED_FILES), record.left.slice(0, LISTED_FILES)];
    return { kind: "applied", ...notice, files: listed(record.changes, nameAtHome), marked, left };
  }
  if (record.type === "rewound") return rewindReportRow(record, notice);
  if (record.type !== "jobEnded" || record.outcome === "stopped") return { kind: "notice", ...notice };
  return { kind: "jobEnd", ...notice, lastLines: record.lastLines };
}
