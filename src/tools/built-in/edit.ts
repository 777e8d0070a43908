import * as z from "zod";
import { changeFile } from "./change-file.ts";
import { lineEndOf, normalised } from "../../workspace/text-files.ts";
import { defineTool, type Tool } from "../tool.ts";

interface Span {
  start: number;
  end: number;
}

/** Where `wanted` stands in `text`, whatever line ends either has. */
function occurrences(text: string, wanted: string): Span[] {
  const plain = text.replace(/\r\n?/g, "\n");
  const spans: Span[] = [];
  let [inText, inPlain] = [0, 0];
  const advanceTo = (position: number): number => {
    for (; inPlain < position; inPlain++) inText += text.startsWith("\r\n", inText) ? 2 : 1;
    return inText;
  };
  for (let found = plain.indexOf(wanted); found >= 0; found = plain.indexOf(wanted, found + wanted.length)) {
    spans.push({ start: advanceTo(found), end: advanceTo(found + wanted.length) });
  }
  return spans;
}

function whyNotFound(text: string, wanted: string): string {
  const [bareText = "", bareWanted] = [text, wanted].map((one) => one.replace(/\s+/g, ""));
  const cause =
    bareWanted && bareText.includes(bareWanted)
      ? "It differs only in white space, such as tabs or spaces at the end of a line"
      : "It may have changed";
  return `old_text is not in the file. ${cause}: read it again, and copy the text exactly.`;
}

/** Only the matched characters change. New lines end as the lines that they replace do. */
export function replaceText(text: string, oldText: string, newText: string, all: boolean): string {
  const wanted = normalised(oldText);
  const spans = wanted ? occurrences(text, wanted) : [];
  if (spans.length === 0) throw new Error(whyNotFound(text, wanted));
  if (spans.length > 1 && !all)
    throw new Error(`old_text occurs ${spans.length} times. Add surrounding lines, or set all.`);
  const lines = normalised(newText).split("\n");
  const usualEnd = lineEndOf(text) ?? "\n";
  let copiedTo = 0;
  const pieces = spans.map(({ start, end }) => {
    const ends = text.slice(start, end).match(/\r\n?|\n/g) ?? [];
    const replacement = lines.map((line, index) =>
      index === 0 ? line : `${ends[index - 1] ?? ends.at(-1) ?? usualEnd}${line}`,
    );
    const piece = text.slice(copiedTo, start) + replacement.join("");
    copiedTo = end;
    return piece;
  });
  return pieces.join("") + text.slice(copiedTo);
}

export const edit: Tool = defineTool({
  name: "edit",
  kind: "edit",
  label: "Edit",
  subject: ({ path }) => path,
  description:
    "Replace text in a file. old_text must match exactly, white space included, and only once unless `all` is set.",
  schema: z.object({
    path: z.string().min(1),
    old_text: z.string().min(1),
    new_text: z.string(),
    all: z.boolean().optional(),
  }),
  run: ({ path, old_text: oldText, new_text: newText, all = false }, context) =>
    changeFile(
      path,
      (current) => {
        if (current === undefined) throw new Error(`${path} does not exist. Use write to create it.`);
        return replaceText(current, oldText, newText, all);
      },
      context,
    ),
});
