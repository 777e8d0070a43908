import { structuredPatch } from "diff";
import { sliceText } from "../util/text.ts";
import type { Question } from "../tools/approval/rules.ts";
import { normalised } from "../workspace/text-files.ts";
import type { QuestionView } from "./chat-protocol.ts";

const PREVIEW_LINES = 14;
const LINE_LENGTH = 300;
/** Past this the diff editor alone shows the change. */
const DIFF_TIMEOUT_MS = 100;

function patchOf({ before = "", after }: NonNullable<Question["diff"]>): QuestionView["patch"] {
  const options = { context: 1, timeout: DIFF_TIMEOUT_MS };
  const hunks = structuredPatch("", "", normalised(before), normalised(after), "", "", options)?.hunks;
  if (!hunks) return undefined;
  const lines = hunks.flatMap((hunk, index) => [
    ...(index > 0 ? [" ⋯"] : []),
    ...hunk.lines.filter((line) => !line.startsWith("\\")),
  ]);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return {
    lines: lines.slice(0, PREVIEW_LINES).map((line) => sliceText(line, 0, LINE_LENGTH)),
    added: count("+"),
    removed: count("-"),
    cut: lines.length > PREVIEW_LINES,
  };
}

export function questionView(id: string, { diff, callId: _, ...question }: Question): QuestionView {
  return { id, ...question, patch: diff && patchOf(diff) };
}
