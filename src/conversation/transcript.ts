import type { Blobs } from "./blobs.ts";
import type { Block, Todo } from "./content.ts";
import type { LogRecord } from "./records.ts";

/** A reply as plain text, without its reasoning. */
export const blocksAsText = (blocks: readonly Block[]): string =>
  blocks
    .flatMap((block) => {
      if (block.type === "call") return [`[call ${block.name} ${block.args}]`];
      return block.type === "text" ? [block.text] : [];
    })
    .join("\n");

const TODO_MARKS = { pending: "[ ]", active: "[>]", done: "[x]" };

export const todosAsText = (todos: readonly Todo[]): string =>
  todos.map(({ text, status }) => `${TODO_MARKS[status]} ${text}`).join("\n");

/** What a record contributed to the conversation, or undefined for bookkeeping. */
export function recordAsText(record: LogRecord): string | undefined {
  switch (record.type) {
    case "user":
      return [record.input.text, ...record.input.attachments.map(({ label, text }) => `${label}\n${text}`)].join(
        "\n\n",
      );
    case "assistant":
      return blocksAsText(record.blocks);
    case "result":
    case "note":
    case "summary":
      return record.text;
    default:
      return undefined;
  }
}

/** The same, with a tool's output as it was before it was cut. */
export async function wholeText(record: LogRecord, blobs: Blobs): Promise<string | undefined> {
  return record.type === "result" && record.whole ? String(await blobs.get(record.whole)) : recordAsText(record);
}
