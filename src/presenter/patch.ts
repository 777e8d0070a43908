import { structuredPatch } from "diff";
import { sliceText } from "../util/text.ts";
import { normalised } from "../workspace/text-files.ts";

const LINE_LENGTH = 300;
/** Past this the diff editor alone shows the change. */
const TIMEOUT_MS = 40;

/** The first lines of a unified diff. */
export interface Patch {
  lines: string[];
  added: number;
  removed: number;
  cut: boolean;
}

export function patchOf(before: string, after: string, maxLines: number): Patch | undefined {
  const options = { context: 1, timeout: TIMEOUT_MS };
  const hunks = structuredPatch("", "", normalised(before), normalised(after), "", "", options)?.hunks;
  if (!hunks) return undefined;
  const lines = hunks.flatMap((hunk, index) => [
    ...(index > 0 ? [" ⋯"] : []),
    ...hunk.lines.filter((line) => !line.startsWith("\\")),
  ]);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return {
    lines: lines.slice(0, maxLines).map((line) => sliceText(line, 0, LINE_LENGTH)),
    added: count("+"),
    removed: count("-"),
    cut: lines.length > maxLines,
  };
}
