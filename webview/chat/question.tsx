import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ApprovalView } from "../../src/presenter/chat-protocol.ts";
import type { Answer } from "../../src/tools/approval/rules.ts";
import { visibly } from "../../src/util/format.ts";
import { Icon } from "../shared/controls.tsx";
import { post } from "../shared/host.ts";

const ICONS = { read: "eye", edit: "edit", command: "terminal", fetch: "globe", mcp: "plug", continue: "debug-pause" };
const LINE_CLASSES: Record<string, string> = { "+": "added", "-": "removed" };

function Patch({ patch }: { patch: NonNullable<ApprovalView["patch"]> }): JSX.Element {
  return (
    <pre class="patch" tabIndex={0}>
      {patch.lines.map((line, index) => (
        <span key={index} class={LINE_CLASSES[line.charAt(0)]}>
          {line}
        </span>
      ))}
      {patch.cut && <span class="muted"> ⋯ the diff editor has the rest</span>}
    </pre>
  );
}

export function QuestionCard({ question }: { question: ApprovalView }): JSX.Element {
  const { id, kind, title, detail, warning, patch, rule } = question;
  const reason = useSignal("");
  const answer = (given: Answer): void => {
    post({ type: "answer", question: id, answer: given });
  };
  const reject = (event: Event): void => {
    event.preventDefault();
    answer({ allowed: false, reason: reason.value.trim() });
  };
  const [yes, no] = kind === "continue" ? ["Continue", "Pause"] : [kind === "edit" ? "Accept" : "Allow", "Reject"];
  return (
    <form class="card question" aria-label={title} onSubmit={reject}>
      <div class="line">
        <Icon name={ICONS[kind]} />
        <strong class="grow" role="alert">
          {visibly(title)}
        </strong>
        {patch && (
          <span class="muted counts">
            +{patch.added} −{patch.removed}
          </span>
        )}
      </div>
      {warning && (
        <p class="line caution">
          <Icon name="warning" />
          {warning}
        </p>
      )}
      {detail && (kind === "continue" ? <p>{detail}</p> : <pre class="detail">{visibly(detail)}</pre>)}
      {patch && <Patch patch={patch} />}
      <div class="buttons">
        <button
          type="button"
          class="primary"
          onClick={() => {
            answer({ allowed: true });
          }}
        >
          {yes}
        </button>
        <button type="submit">{no}</button>
        {rule && (
          <button
            type="button"
            onClick={() => {
              answer({ allowed: true, always: true });
            }}
          >
            Always allow “{rule}”
          </button>
        )}
        {kind === "edit" && (
          <button
            type="button"
            class="link"
            onClick={() => {
              post({ type: "review", question: id });
            }}
          >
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
    </form>
  );
}
