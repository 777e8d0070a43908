import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ApprovalView } from "../../src/presenter/chat-protocol.ts";
import type { Answer } from "../../src/tools/approval/rules.ts";
import { visibly } from "../../src/util/format.ts";
import { Icon } from "../shared/controls.tsx";
import { posting } from "../shared/host.ts";
import { PatchCounts, PatchLines } from "../shared/patch.tsx";
import { answer, hasJustAnswered } from "./answering.ts";

const ICONS: Record<ApprovalView["kind"], string> = {
  read: "eye",
  edit: "edit",
  command: "terminal",
  fetch: "globe",
  host: "globe",
  mcp: "plug",
  continue: "debug-pause",
  choice: "question",
};

export function QuestionCard({ question }: { question: ApprovalView }): JSX.Element {
  const { id, kind, title, detail, warning, patch, always, offersAuto } = question;
  const reason = useSignal("");
  const answering = (given: Answer) => (): void => {
    answer(id, given);
  };
  const reject = (event: Event): void => {
    event.preventDefault();
    answer(id, { allowed: false, reason: reason.value.trim() });
  };
  const [yes, no] = kind === "continue" ? ["Continue", "Pause"] : [kind === "edit" ? "Accept" : "Allow", "Reject"];
  return (
    <form class="card question" aria-label={title} onSubmit={reject}>
      <div class="line">
        <Icon name={ICONS[kind]} />
        <strong class="grow" role="alert">
          {visibly(title)}
        </strong>
        {patch && <PatchCounts patch={patch} />}
      </div>
      {warning && (
        <p class="line caution">
          <Icon name="warning" />
          {warning}
        </p>
      )}
      {detail &&
        (kind === "continue" || kind === "host" ? <p>{detail}</p> : <pre class="detail">{visibly(detail)}</pre>)}
      {patch && <PatchLines patch={patch} />}
      {question.reason && <p class="muted">The model's reason: {visibly(question.reason)}</p>}
      <div class="buttons">
        <button type="button" class="primary" disabled={hasJustAnswered} onClick={answering({ allowed: true })}>
          {yes}
        </button>
        <button type="submit" disabled={hasJustAnswered}>
          {no}
        </button>
        {always && (
          <button
            type="button"
            title="In this workspace"
            disabled={hasJustAnswered}
            onClick={answering({ allowed: true, always: true })}
          >
            {always}
          </button>
        )}
        {kind === "edit" && (
          <button type="button" class="link" onClick={posting({ type: "review", question: id })}>
            Open diff
          </button>
        )}
      </div>
      {kind !== "continue" && (
        <input
          aria-label="Reason for rejecting"
          placeholder="Or reject with a reason"
          value={reason}
          onInput={({ currentTarget }) => (reason.value = currentTarget.value)}
        />
      )}
      {offersAuto && (
        <p class="muted">
          <button
            type="button"
            class="link"
            disabled={hasJustAnswered}
            onClick={answering({ allowed: false, switchesToAuto: true })}
          >
            Switch to Auto
          </button>{" "}
          to have edits and commands run unasked, with commands in a sandbox.
        </p>
      )}
    </form>
  );
}
