import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { ToolRow } from "../../../src/presenter/chat-protocol.ts";
import { Icon } from "../../shared/controls.tsx";
import { posting } from "../../shared/host.ts";
import { ChangedFiles } from "../changed-files.tsx";
import { Folded } from "./folded.tsx";
import { Images } from "./images.tsx";
import { InSubagent } from "./subagent.tsx";

const ICONS: Record<ToolRow["toolKind"], string> = {
  read: "file",
  edit: "edit",
  create: "new-file",
  execute: "terminal",
  search: "search",
  recall: "history",
  plan: "checklist",
  question: "question",
  delegate: "organization",
  external: "plug",
};
const ENDINGS: Partial<Record<ToolRow["state"], string>> = {
  failed: "failed",
  denied: "not allowed",
  cancelled: "stopped",
  skipped: "not run",
  background: "as a job",
};
const LIVE_LINES = 8;

export function Tool({ row }: { row: ToolRow }): JSX.Element {
  const { toolKind, label, subject, state, output, result, changes, images } = row;
  const subagent = useContext(InSubagent);
  const isQuestion = toolKind === "question";
  // A subagent that has started has a row of its own kind.
  const isQueued = toolKind === "delegate" && state === "running";
  const spins = state === "running" && !isQueued;
  const ending = isQueued ? "waits its turn" : isQuestion && state === "denied" ? undefined : ENDINGS[state];
  const summary = (
    <>
      <Icon name={spins ? "loading" : ICONS[toolKind]} spins={spins} />
      <span class="verb">{label}</span>
      <span class="clip muted" title={subject}>
        {subject}
      </span>
      {ending && <span class={`ending ${state}`}>{ending}</span>}
    </>
  );
  return (
    <>
      <Folded summary={summary}>
        {result !== undefined && (
          <div class="inset">
            <pre class="output" tabIndex={0}>
              {output}
            </pre>
            <Images hashes={images} />
            <ChangedFiles files={changes} />
            <button class="link" onClick={posting({ type: "openRecord", record: result, subagent })}>
              Open in the editor
            </button>
          </div>
        )}
      </Folded>
      {isQuestion && state === "done" && <p class="inset typed">{output}</p>}
      {state === "running" && output && (
        <pre class="output inset">{output.trimEnd().split("\n").slice(-LIVE_LINES).join("\n")}</pre>
      )}
    </>
  );
}
