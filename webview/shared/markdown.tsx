import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { post } from "./host.ts";
import { blocksOf, toHtml } from "./to-html.ts";

/** A block that is still growing is shown as plain text past this length, since it is parsed again at each update. */
const MAX_OPEN_BLOCK_LENGTH = 4000;

function onClick({ target }: MouseEvent, conversation?: string): void {
  const button = target instanceof Element ? target.closest("button") : null;
  const { path, line, copy } = button?.dataset ?? {};
  if (path) post({ type: "openFile", path, line: Number(line) || undefined }, conversation);
  if (copy !== undefined) void navigator.clipboard.writeText(button?.nextElementSibling?.textContent ?? "");
}

function Html({ text }: { text: string }): JSX.Element {
  return useMemo(() => <div dangerouslySetInnerHTML={{ __html: toHtml(text) }} />, [text]);
}

/** `conversation` is whose files it names, on a page that shows several. */
export function Markdown({ text, conversation }: { text: string; conversation?: string }): JSX.Element {
  return (
    <div
      class="markdown"
      onClick={(event) => {
        onClick(event, conversation);
      }}
    >
      <Html text={text} />
    </div>
  );
}

/** Text that only grows. Blocks that are complete are drawn once. */
export function GrowingMarkdown({ text }: { text: string }): JSX.Element {
  const settled = useRef({ blocks: [] as string[], text: "" });
  const source = text.replace(/\r\n?/g, "\n");
  if (!source.startsWith(settled.current.text)) settled.current = { blocks: [], text: "" };
  const tokens = blocksOf(source.slice(settled.current.text.length));
  // A list may go on after a blank line, so the last two blocks stay open.
  const done = tokens
    .slice(0, -2)
    .map(({ raw }) => raw)
    .join("");
  if (done && source.startsWith(done, settled.current.text.length)) {
    settled.current = { blocks: [...settled.current.blocks, done], text: settled.current.text + done };
  }
  const open = source.slice(settled.current.text.length);
  return (
    <div class="markdown" onClick={onClick}>
      {settled.current.blocks.map((block, index) => (
        <Html key={index} text={block} />
      ))}
      {open.length > MAX_OPEN_BLOCK_LENGTH ? <p class="typed">{open}</p> : <Html key="open" text={open} />}
    </div>
  );
}
