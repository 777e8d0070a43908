import type { JSX } from "preact";
import type { ChatStatus } from "../../src/presenter/chat-protocol.ts";
import { Icon } from "../shared/controls.tsx";
import { running } from "../shared/host.ts";

function textOf({ wait, activity, summarising, questions }: ChatStatus): string | undefined {
  if (wait ?? questions.length > 0) return wait;
  if (activity === "compaction") return "Compacting…";
  if (activity === "rewind") return "Rewinding…";
  if (summarising) return activity ? "Working, and writing a summary…" : "Writing a summary in the background…";
  return activity && "Working…";
}

export function Progress({ status }: { status: ChatStatus }): JSX.Element {
  const text = textOf(status);
  return (
    <div class="progress line muted" role="status">
      {text && (
        <>
          <Icon name="loading" spins />
          {text}
        </>
      )}
      {status.canContinue && <button onClick={running("continue")}>Continue</button>}
    </div>
  );
}
