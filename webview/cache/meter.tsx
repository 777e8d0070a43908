import type { JSX } from "preact";
import type { ContextParts } from "../../src/cache/size.ts";
import { formatTokens } from "../../src/util/format.ts";
import type { Meter } from "../../src/presenter/cache-summary.ts";
import { running } from "../shared/host.ts";
import { Key } from "./marks.tsx";

const SEGMENTS: [part: keyof ContextParts, name: string, fill: string][] = [
  ["system", "System", "plain"],
  ["tools", "Tools", "output"],
  ["checkpoint", "Checkpoint", "write"],
  ["messages", "Messages", "longWrite"],
  ["toolOutput", "Tool output", "read"],
];

export function ContextMeter({ meter: { parts, tokens, window, compactsFrom } }: { meter: Meter }): JSX.Element {
  // Against a window of a million tokens, every part would be a sliver.
  const scale = Math.min(window, Math.max(tokens, compactsFrom ?? window) * 1.15);
  const percent = (amount: number): string => `${(100 * amount) / scale}%`;
  const limits = `${compactsFrom ? `Compacts from ${formatTokens(compactsFrom)}` : "Compaction is off"} · window ${formatTokens(window)}`;
  let filled = 0;
  return (
    <section aria-label="Context">
      <div class="line heading">
        <h2 class="grow">Context: about {formatTokens(tokens)}</h2>
        <button class="link" onClick={running("compact")}>
          Compact
        </button>
      </div>
      <svg
        class="meter"
        width="100%"
        height="18"
        role="img"
        aria-label={`About ${formatTokens(tokens)} tokens. ${limits}`}
      >
        <rect class="track" y="3" width="100%" height="12" />
        {SEGMENTS.map(([part, , fill]) => (
          <rect
            key={part}
            class={`fill-${fill}`}
            x={percent((filled += parts[part]) - parts[part])}
            y="3"
            width={percent(parts[part])}
            height="12"
          />
        ))}
        {compactsFrom && <line class="threshold" x1={percent(compactsFrom)} x2={percent(compactsFrom)} y2="18" />}
      </svg>
      <p class="muted limits">{limits}</p>
      <ul class="legend">
        {SEGMENTS.map(
          ([part, name, fill]) =>
            parts[part] > 0 && (
              <li key={part} class="line">
                <Key fill={fill} />
                {name} <span class="muted">{formatTokens(parts[part])}</span>
              </li>
            ),
        )}
      </ul>
    </section>
  );
}
