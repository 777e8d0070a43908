import type { Block } from "../conversation/content.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { LogRecord } from "../conversation/records.ts";
import { withoutRewound } from "../conversation/timeline.ts";

/** The fence is longer than any run of backticks inside, so the text cannot close it. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

function blockText(block: Block): string[] {
  if (block.type === "call") return [`**${block.name}**\n\n${fenced(block.args)}`];
  return block.type === "text" ? [block.text] : [];
}

function recordText(record: LogRecord): string[] {
  switch (record.type) {
    case "user": {
      const { text, attachments, images } = record.input;
      const attached = attachments.map((attachment) => fenced(`${attachment.label}\n${attachment.text}`));
      return [
        "## You",
        text,
        ...attached,
        ...images.map(({ width, height }) => `_Image, ${width}x${height}_`),
        "## Simmer",
      ];
    }
    case "assistant":
      return record.blocks.flatMap(blockText);
    case "result":
      return [fenced(record.text)];
    case "checkpoint":
      return ["_The conversation was compacted here._"];
    default:
      return [];
  }
}

export function asMarkdown({ records, state }: Conversation): string {
  return `${[`# ${state.facts.title ?? "Conversation"}`, ...withoutRewound(records).flatMap(recordText)].join("\n\n")}\n`;
}
