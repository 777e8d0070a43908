import type { JSX } from "preact";
import type { ReplyRow } from "../../../src/presenter/chat-protocol.ts";
import { Icon } from "../../shared/controls.tsx";
import { GrowingMarkdown, Markdown } from "../../shared/markdown.tsx";
import { streamedText, streamedThinking } from "../state.ts";
import { Folded } from "./folded.tsx";

const GLIMPSE_LENGTH = 240;

function Thinking({ text }: { text: string }): JSX.Element {
  return (
    <Folded
      summary={
        <>
          <Icon name="lightbulb" />
          <span class="muted">Thinking</span>
        </>
      }
    >
      <p class="typed thought">{text}</p>
    </Folded>
  );
}

/** Some servers leave a model's thinking in its text, where it must stay for the cache. */
function parted(thinking: string, text: string): [thinking: string, text: string] {
  const [tagged = "", inner = ""] = /^\s*<think>\s*([^]*?)(?:<\/think>|$)/.exec(text) ?? [];
  return [thinking + inner, text.slice(tagged.length)];
}

export function Reply({ row }: { row: ReplyRow }): JSX.Element {
  const [thinking, text] = parted(row.thinking, row.text);
  return (
    <>
      {thinking && <Thinking text={thinking} />}
      {text && <Markdown text={text} />}
      {row.stopped && (
        <p class="line muted">
          <Icon name="debug-stop" />
          Stopped
        </p>
      )}
    </>
  );
}

export function StreamingReply(): JSX.Element | null {
  const [thinking, text] = parted(streamedThinking.value, streamedText.value);
  if (!thinking && !text) return null;
  return (
    <article class="row reply" aria-busy="true">
      {thinking && <Thinking text={thinking} />}
      {text ? <GrowingMarkdown text={text} /> : <p class="thought">{thinking.slice(-GLIMPSE_LENGTH)}</p>}
    </article>
  );
}
