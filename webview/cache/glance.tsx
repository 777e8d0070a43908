// Is my cache working, what did I just pay for, and what should I do now?
import type { JSX } from "preact";
import type { Entry } from "../../src/cache/ledger.ts";
import { formatPercent, formatUsd } from "../../src/util/format.ts";
import type { CacheSummary } from "../../src/presenter/cache-summary.ts";
import { Icon } from "../shared/controls.tsx";
import { running } from "../shared/host.ts";
import { Figure } from "./facts.tsx";
import { LABEL_NAMES } from "./labels.ts";

export function Glance({ summary, entries }: { summary: CacheSummary; entries: Entry[] }): JSX.Element {
  const {
    headline: { hitRate, temperature, expiry, spentUsd, justMissed, lastMiss },
    totals,
    advice,
  } = summary;
  const last = entries.findLast(({ usage }) => usage);
  return (
    <section aria-label="At a glance">
      <div class="figures">
        <Figure
          value={hitRate === undefined ? "–" : formatPercent(hitRate)}
          caption={hitRate === undefined ? "hit rate not reported" : "hit rate, last 10"}
        />
        {temperature && (
          <Figure value={temperature === "warm" ? "Warm" : "Cold"} caption={expiry?.toLowerCase() ?? ""} />
        )}
        {last && (
          <Figure value={formatUsd(last.usd)} caption={`last request: ${LABEL_NAMES[last.label].toLowerCase()}`} />
        )}
        <Figure
          value={formatUsd(spentUsd)}
          caption={totals.savedUsd > 0 ? `spent, ${formatUsd(totals.savedUsd)} saved` : "spent"}
        />
      </div>
      <button class="link to-tab" onClick={running("openCache")}>
        See it all in a tab
      </button>
      {justMissed && (
        <p class="advice missed">
          <Icon name="warning" />
          {lastMiss}
        </p>
      )}
      {advice && (
        <p class="advice">
          <Icon name="lightbulb" />
          {advice}
        </p>
      )}
    </section>
  );
}
