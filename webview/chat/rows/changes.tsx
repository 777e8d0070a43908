// Rows about files: what a turn changed, and what Apply brought home.
import type { JSX } from "preact";
import type { AppliedRow, ChangesRow } from "../../../src/presenter/chat-protocol.ts";
import { counted, visibly } from "../../../src/util/format.ts";
import { Icon } from "../../shared/controls.tsx";
import { posting } from "../../shared/host.ts";
import { ChangedFiles } from "../changed-files.tsx";
import { Folded } from "./folded.tsx";
import { Notice } from "./notice.tsx";

export function TurnChanges({ row: { files, count, from, to } }: { row: ChangesRow }): JSX.Element {
  const summary = (
    <>
      <Icon name="diff-multiple" />
      <span class="muted clip">Changed {counted(count, "file")}</span>
    </>
  );
  return (
    <div class="with-action">
      <Folded summary={summary}>
        <div class="inset">
          <ChangedFiles files={files} revertsSince={from} />
          {count > files.length && <p class="muted">and {count - files.length} more</p>}
        </div>
      </Folded>
      <button class="link" aria-label="Review this turn" onClick={posting({ type: "reviewTurn", from, to })}>
        Review
      </button>
    </div>
  );
}

export function Applied({ row }: { row: AppliedRow }): JSX.Element {
  const conflicts = [
    ...row.marked.map((name) => ({ name, why: "it holds both versions, between markers" })),
    ...row.left,
  ];
  return (
    <>
      <Notice notice={row} />
      <div class="inset">
        <ChangedFiles files={row.files.filter(({ name }) => !row.marked.includes(name))} />
        {conflicts.map(({ name, why }) => (
          <p key={name}>
            <button class="link" title="Compare the two versions" onClick={posting({ type: "showConflict", name })}>
              {visibly(name)}
            </button>{" "}
            <span class="muted">— {why}</span>
          </p>
        ))}
      </div>
    </>
  );
}
