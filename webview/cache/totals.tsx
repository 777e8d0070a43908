import type { JSX } from "preact";
import type { CacheSummary } from "../../src/presenter/cache-summary.ts";
import { counted, formatUsd } from "../../src/util/format.ts";
import { running } from "../shared/host.ts";
import { Facts } from "./facts.tsx";

export function TotalsTable({ summary }: { summary: CacheSummary }): JSX.Element {
  const { totals, otherRetentions, headline } = summary;
  const priced = headline.spentUsd !== undefined;
  const { spentUsd, savedUsd, unpriced, estimated } = totals;
  return (
    <section aria-label="Totals">
      <div class="line heading">
        <h2 class="grow">Totals</h2>
        <button class="link" aria-label="Export as CSV" onClick={running("exportCsv")}>
          CSV
        </button>
        <button class="link" aria-label="Export as JSON" onClick={running("exportJson")}>
          JSON
        </button>
      </div>
      <Facts
        facts={[
          ["Spent", formatUsd(priced ? spentUsd : undefined)],
          ["Saved against no caching", priced && formatUsd(savedUsd)],
          ...otherRetentions.map(({ retention, usd }): [string, string] => [
            `With ${retention} retention (estimate)`,
            formatUsd(usd),
          ]),
          ["Price unknown, so left out", unpriced > 0 && counted(unpriced, "request")],
          ["Tokens estimated", estimated > 0 && counted(estimated, "request")],
        ]}
      />
    </section>
  );
}
