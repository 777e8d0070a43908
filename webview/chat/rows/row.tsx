import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Row } from "../../../src/presenter/chat-protocol.ts";
import { RewindReport } from "../rewind.tsx";
import { TriedWays } from "../ways.tsx";
import { Applied, TurnChanges } from "./changes.tsx";
import { Compaction } from "./compaction.tsx";
import { JobEnd, Notice } from "./notice.tsx";
import { Reply } from "./reply.tsx";
import { Subagent } from "./subagent.tsx";
import { Tool } from "./tool.tsx";
import { UserMessage } from "./user.tsx";

function bodyOf(row: Row): JSX.Element {
  switch (row.kind) {
    case "user":
      return <UserMessage row={row} />;
    case "reply":
      return <Reply row={row} />;
    case "tool":
      return row.subagent ? <Subagent row={row} subagent={row.subagent} draw={bodyOf} /> : <Tool row={row} />;
    case "changes":
      return <TurnChanges row={row} />;
    case "applied":
      return <Applied row={row} />;
    case "ways":
      return <TriedWays row={row} />;
    case "compaction":
      return <Compaction row={row} />;
    case "rewindReport":
      return <RewindReport row={row} />;
    case "jobEnd":
      return <JobEnd row={row} />;
    case "notice":
      return <Notice notice={row} />;
  }
}

export function TranscriptRow({ row }: { row: Row }): JSX.Element {
  return useMemo(
    () => (
      <article class={`row ${row.kind}${row.rewound ? " rewound" : ""}`} data-index={row.index} tabIndex={-1}>
        {bodyOf(row)}
      </article>
    ),
    [row],
  );
}
