import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";

interface FoldedProps {
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** Its content is drawn only while it is open. */
export function Folded({ summary, children }: FoldedProps): JSX.Element {
  const open = useSignal(false);
  return (
    <details class="folded" onToggle={({ currentTarget }) => (open.value = currentTarget.open)}>
      <summary class="line">{summary}</summary>
      {open.value && children}
    </details>
  );
}
