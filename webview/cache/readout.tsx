import type { JSX } from "preact";
import type { Entry } from "../../src/cache/ledger.ts";
import { PARTS } from "../../src/log/billing.ts";
import { formatDuration, formatPercent, formatUsd } from "../../src/util/format.ts";
import { amountOf, followsGap, hitRateOf, LABEL_NAMES, partNames } from "./labels.ts";
import { Key } from "./marks.tsx";

function headingOf(entry: Entry, index: number): string {
  const rate = hitRateOf(entry);
  return [
    `Request ${index + 1}, turn ${entry.turn}: ${LABEL_NAMES[entry.label].toLowerCase()}`,
    ...(rate === undefined ? [] : [`${formatPercent(rate)} read`]),
    ...(entry.usage ? [formatUsd(entry.usd)] : []),
  ].join(" · ");
}

function storyOf(entry: Entry): string {
  const gap = followsGap(entry) && entry.label !== "miss" ? ` After ${formatDuration(entry.idleMs)} idle.` : "";
  return `${entry.sentence}${gap}${entry.usage?.detail === "estimate" ? " Tokens and cost are estimates." : ""}`;
}

export function spokenOf(entry: Entry, index: number): string {
  const names = partNames(entry.model);
  const parts = PARTS.filter((part) => entry.usage?.[part]).map(
    (part) => `${names[part]} ${amountOf(entry, part, "tokens")}`,
  );
  return `${headingOf(entry, index)}. ${storyOf(entry)} ${parts.join(", ")}`;
}

/** One request's numbers. It doubles as the legend of the bars. */
export function Readout({ entry, index }: { entry: Entry; index: number }): JSX.Element {
  const names = partNames(entry.model);
  return (
    <div class="readout">
      <p>
        <strong>{headingOf(entry, index)}</strong> <span class="muted">{entry.model}</span>
      </p>
      <ul class="parts">
        {PARTS.map((part) => (
          <li key={part} class="line">
            <Key fill={part} />
            <span class="name">{names[part]}</span>
            <span class="number">{amountOf(entry, part, "tokens").toLocaleString("en")}</span>
            {entry.rates && <span class="number muted">{formatUsd(amountOf(entry, part, "dollars"))}</span>}
          </li>
        ))}
      </ul>
      <p class="story">{storyOf(entry)}</p>
    </div>
  );
}
