import type { JSX } from "preact";
import { Icon } from "../shared/controls.tsx";
import { posting } from "../shared/host.ts";
import { hasJustAnswered } from "./answering.ts";
import { MODES } from "./modes.tsx";

const HINTS = {
  ask: "You approve each edit and command",
  acceptEdits: "Edits apply at once, and commands ask",
  auto: "Edits and sandboxed commands run unasked",
} as const;

export function PlanCard(): JSX.Element {
  return (
    <section class="card plan" aria-label="Carry out this plan">
      <div class="line">
        <Icon name="play" />
        <strong>Carry out this plan</strong>
      </div>
      <div class="buttons">
        {(["ask", "acceptEdits", "auto"] as const).map((mode) => (
          <button
            key={mode}
            title={HINTS[mode]}
            disabled={hasJustAnswered}
            onClick={posting({ type: "carryOut", mode })}
          >
            In {MODES[mode]}
          </button>
        ))}
      </div>
      <p class="muted">Or reply to change it.</p>
    </section>
  );
}
