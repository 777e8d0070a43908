import type { JSX } from "preact";
import type { JobEndRow, Row } from "../../../src/presenter/chat-protocol.ts";
import type { Notice as NoticeText } from "../../../src/presenter/notices.ts";
import { Icon } from "../../shared/controls.tsx";
import { posting, running } from "../../shared/host.ts";

const SHOWN_LINES = 6;

const REMEDIES: Record<NonNullable<NoticeText["remedy"]>, string> = {
  setKey: "Set API key",
  chooseModel: "Choose model",
  providers: "Open providers",
  compact: "Compact",
};

export function Notice({ notice: { level, text, remedy } }: { notice: NoticeText }): JSX.Element {
  return (
    <p class={level} role={level === "error" ? "alert" : undefined}>
      <Icon name={level} />
      <span class="typed">
        {text}{" "}
        {remedy && (
          <button class="link" onClick={running(remedy)}>
            {REMEDIES[remedy]}
          </button>
        )}
      </span>
    </p>
  );
}

export function JobEnd({ row }: { row: Row<JobEndRow> }): JSX.Element {
  return (
    <>
      <Notice notice={row} />
      {row.lastLines && (
        <div class="inset">
          <pre class="output">{row.lastLines.split("\n").slice(-SHOWN_LINES).join("\n")}</pre>
          <button class="link" onClick={posting({ type: "openRecord", record: row.record })}>
            Open its output
          </button>
        </div>
      )}
    </>
  );
}
