import type { JSX } from "preact";
import type { Mode } from "../../src/log/content.ts";

export const MODES: Record<Mode, string> = { ask: "Ask", acceptEdits: "Accept edits", auto: "Auto", plan: "Plan" };

interface ModeSelectProps {
  mode: Mode;
  label?: string;
  onChange: (mode: Mode) => void;
}

export function ModeSelect({ mode, label = "Mode", onChange }: ModeSelectProps): JSX.Element {
  return (
    <select
      aria-label={label}
      title={label}
      value={mode}
      onChange={({ currentTarget }) => {
        onChange(currentTarget.value as Mode);
      }}
    >
      {Object.entries(MODES).map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}
