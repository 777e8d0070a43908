import type { JSX } from "preact";
import { formatTokens, formatUsd } from "../../../src/util/format.ts";
import type { CompactionRow, Row } from "../../../src/presenter/chat-protocol.ts";
import { Icon } from "../../shared/controls.tsx";
import { running } from "../../shared/host.ts";
import { ROUTE_NAMES } from "../../shared/routes.ts";
import { Markdown } from "../../shared/markdown.tsx";
import { status } from "../state.ts";
import { Folded } from "./folded.tsx";

export function Compaction({ row }: { row: Row<CompactionRow> }): JSX.Element {
  const { tokensBefore, tokensAfter, route, reason, usd, text, record } = row;
  return (
    <div class="card">
      <div class="line">
        <Icon name="fold" />
        <strong class="grow">
          Compacted {formatTokens(tokensBefore)} → {formatTokens(tokensAfter)} tokens
        </strong>
        {status.value?.undoableCheckpoint === record && (
          <button class="link" onClick={running("undoCompaction")}>
            Undo
          </button>
        )}
      </div>
      <p class="muted">
        {ROUTE_NAMES[route]}
        {usd !== undefined && `, for ${formatUsd(usd)}`}. {reason}
      </p>
      <Folded
        summary={
          <>
            <Icon name="note" />
            Summary
          </>
        }
      >
        <Markdown text={text} />
      </Folded>
    </div>
  );
}
