import type { JSX } from "preact";
import type { Totals } from "../../src/cache/totals.ts";
import { counted, formatUsd } from "../../src/util/format.ts";
import { runCommand } from "../shared/host.ts";
import { Facts } from "./facts.tsx";

export function TotalsTable({ totals, priced }: { totals: Totals; priced: boolean }): JSX.Element {
  const { spentUsd, savedUsd, otherRetention, unpriced, estimated } = totals;
  return (
    <section aria-label="Totals">
      <div class="line heading">
        <h2 class="grow">Totals</h2>
        <button
          class="link"
          aria-label="Export as CSV"
          onClick={() => {
            runCommand("exportCsv");
          }}
        >
          CSV
        </button>
        <button
          class="link"
          aria-label="Export as JSON"
          onClick={() => {
            runCommand("exportJson");
          }}
        >
          JSON
        </button>
      </div>
      <Facts
        facts={[
          ["Spent", formatUsd(priced ? spentUsd : undefined)],
          ["Saved against no caching", priced && formatUsd(savedUsd)],
          [
            `With ${otherRetention?.retention ?? ""} retention (estimate)`,
            otherRetention && formatUsd(otherRetention.usd),
          ],
          ["Price unknown, so left out", unpriced > 0 && counted(unpriced, "request")],
          ["Tokens estimated", estimated > 0 && counted(estimated, "request")],
        ]}
      />
    </section>
  );
}
