import type { JSX } from "preact";
import type { Patch } from "../../src/presenter/patch.ts";

const LINE_CLASSES: Record<string, string> = { "+": "added", "-": "removed" };

export const PatchCounts = ({ patch: { added, removed } }: { patch: Patch }): JSX.Element => (
  <span class="muted counts">
    +{added} −{removed}
  </span>
);

export function PatchLines({ patch }: { patch: Patch }): JSX.Element {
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
