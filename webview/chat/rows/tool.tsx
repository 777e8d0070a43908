import type { JSX } from "preact";
import type { ToolRow } from "../../../src/presenter/chat-protocol.ts";
import { Icon } from "../../shared/controls.tsx";
import { post } from "../../shared/host.ts";
import { ChangedFiles } from "../changed-files.tsx";
import { Folded } from "./folded.tsx";
import { Images } from "./images.tsx";

const TOOLS: Record<string, [icon: string, verb: string]> = {
  read: ["file", "Read"],
  edit: ["edit", "Edit"],
  write: ["new-file", "Write"],
  shell: ["terminal", "Run"],
  search: ["search", "Search"],
  recall: ["history", "Recall"],
  todo: ["checklist", "Update the todo list"],
  task: ["organization", "Subagent"],
};
const ENDINGS: Partial<Record<ToolRow["state"], string>> = {
  failed: "failed",
  denied: "not allowed",
  cancelled: "stopped",
};
const LIVE_LINES = 8;

export function Tool({ row }: { row: ToolRow }): JSX.Element {
  const { tool, subject, state, output, result, changes, images } = row;
  const [icon, verb] = (Object.hasOwn(TOOLS, tool) ? TOOLS[tool] : undefined) ?? [
    "plug",
    tool.replace(/^mcp__/, "").replace("__", ": "),
  ];
  const summary = (
    <>
      <Icon name={state === "running" ? "loading" : icon} spins={state === "running"} />
      <span class="verb">{verb}</span>
      <span class="clip muted" title={subject}>
        {subject}
      </span>
      {ENDINGS[state] && <span class={`ending ${state}`}>{ENDINGS[state]}</span>}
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
            <ChangedFiles files={changes} record={result} />
            <button
              class="link"
              onClick={() => {
                post({ type: "openRecord", record: result });
              }}
            >
              Open in the editor
            </button>
          </div>
        )}
      </Folded>
      {state === "running" && output && (
        <pre class="output inset">{output.trimEnd().split("\n").slice(-LIVE_LINES).join("\n")}</pre>
      )}
    </>
  );
}
