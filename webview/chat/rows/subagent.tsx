// A subagent, as a small conversation inside its parent's.
import { signal, useSignal } from "@preact/signals";
import { createContext, type JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Page, Row, SubagentView, ToolRow } from "../../../src/presenter/chat-protocol.ts";
import type { ConversationState } from "../../../src/presenter/glance.ts";
import { formatUsd } from "../../../src/util/format.ts";
import { post } from "../../shared/host.ts";
import { StateIcon, StateWord } from "../../shared/state-mark.tsx";
import { ChangedFiles } from "../changed-files.tsx";
import { PAGE_ROWS } from "../state.ts";

/** How many rows show while it works, folded. */
const GLIMPSE_ROWS = 3;

const STATES: Record<SubagentView["state"], ConversationState> = {
  running: "working",
  needsYou: "needsYou",
  done: "done",
  failed: "failed",
  cancelled: "stopped",
};

/** The last rows of each subagent, by its name. */
export const subagentPages = signal<Record<string, Page | undefined>>({});

/** The name of the subagent whose rows these are. */
export const InSubagent = createContext<string | undefined>(undefined);

interface SubagentProps {
  row: ToolRow;
  subagent: SubagentView;
  draw: (row: Row) => JSX.Element;
}

export function Subagent({ row, subagent: { name, number, state, wait, usd }, draw }: SubagentProps): JSX.Element {
  const unfoldedRows = useSignal(0);
  const isAtWork = state === "running" || state === "needsYou";
  const count = unfoldedRows.value || (isAtWork ? GLIMPSE_ROWS : 0);
  useEffect(() => {
    if (count > 0) post({ type: "subagentPage", name, count });
  }, [row, count]);
  const { rows = [], total = 0 } = subagentPages.value[name] ?? {};
  const isUnfolded = unfoldedRows.value > 0;
  const shownRows = count > 0 ? rows.slice(-count).filter(({ kind }) => isUnfolded || kind === "tool") : [];
  return (
    <section class="subagent" aria-label={`Subagent ${number}`}>
      <button
        class="quiet"
        aria-expanded={isUnfolded}
        onClick={() => (unfoldedRows.value = isUnfolded ? 0 : PAGE_ROWS)}
      >
        <StateIcon state={STATES[state]} />
        <span class="verb">Subagent {number}</span>
        <span class="clip grow" title={row.subject}>
          {row.subject}
        </span>
        {state !== "running" && <StateWord state={STATES[state]} />}
        {usd !== undefined && <span class="figures">{formatUsd(usd)}</span>}
      </button>
      {(shownRows.length > 0 || wait) && (
        <div class="inset steps">
          {isUnfolded && total > count && (
            <button class="link" onClick={() => (unfoldedRows.value += PAGE_ROWS)}>
              Show earlier steps
            </button>
          )}
          <InSubagent.Provider value={name}>
            {shownRows.map((step) => (
              <div key={step.index} class={`step ${step.kind}`}>
                {step.kind === "user" ? <p class="card typed">{step.text}</p> : draw(step)}
              </div>
            ))}
          </InSubagent.Provider>
          {wait && <p class="muted">{wait}</p>}
          {isUnfolded && state === "failed" && <p class="typed">{row.output}</p>}
          {isUnfolded && <ChangedFiles files={row.changes} />}
        </div>
      )}
    </section>
  );
}
