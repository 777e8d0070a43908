import type { JSX } from "preact";
import type { ReplyRow } from "../../../src/presenter/chat-protocol.ts";
import { Icon } from "../../shared/controls.tsx";
import { GrowingMarkdown, Markdown } from "../markdown.tsx";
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

export function Reply({ row: { thinking, text, stopped } }: { row: ReplyRow }): JSX.Element {
  return (
    <>
      {thinking && <Thinking text={thinking} />}
      {text && <Markdown text={text} />}
      {stopped && (
        <p class="line muted">
          <Icon name="debug-stop" />
          Stopped
        </p>
      )}
    </>
  );
}

export function StreamingReply(): JSX.Element | null {
  const [thinking, text] = [streamedThinking.value, streamedText.value];
  if (!thinking && !text) return null;
  return (
    <article class="row reply" aria-busy="true">
      {thinking && <Thinking text={thinking} />}
      {text ? <GrowingMarkdown text={text} /> : <p class="thought">{thinking.slice(-GLIMPSE_LENGTH)}</p>}
    </article>
  );
}
