// How each kind of record looks in the chat. Texts are bounded, so that no row is slow to send or draw.
import { subjectOf } from "../session/call-subject.ts";
import { textIn, type Call, type FileChange } from "../log/content.ts";
import type { RecordOf } from "../log/records.ts";
import { cutMiddle, sliceText } from "../util/text.ts";
import type { ChangedFile, CompactionRow, ReplyRow, ToolRow, UserRow } from "./chat-protocol.ts";

const USER_TEXT_LENGTH = 10_000;
export const OUTPUT_LENGTH = 3000;
export const LISTED_FILES = 50;

export type NameOf = (path: string) => string;

export const changedFile = ({ path, before, after }: FileChange, nameOf: NameOf): ChangedFile => ({
  path,
  name: nameOf(path),
  kind: before ? (after ? "changed" : "deleted") : "created",
});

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
}

export const toolRow = ({ call, liveOutput, result }: CallProgress, nameOf: NameOf): ToolRow => ({
  kind: "tool",
  tool: call.name,
  subject: subjectOf(call),
  state: result ? (result.halted ?? (result.isError ? "failed" : "done")) : "running",
  output: result ? cutMiddle(result.text, OUTPUT_LENGTH, "Open it to see all.") : liveOutput,
  result: result?.id,
  changes: result?.changes?.slice(0, LISTED_FILES).map((change) => changedFile(change, nameOf)) ?? [],
  images: result?.images?.map(({ hash }) => hash) ?? [],
});

export function compactionRow(checkpoint: RecordOf<"checkpoint">, summary: RecordOf<"summary">): CompactionRow {
  const { tokensBefore, tokensAfter } = checkpoint;
  const text = summary.text || "The provider keeps this summary encrypted.";
  return { kind: "compaction", route: summary.route, reason: summary.reason, text, tokensBefore, tokensAfter };
}
