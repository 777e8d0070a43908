import type { JSX } from "preact";
import type { RetentionAdvice } from "../../src/presenter/spending-report.ts";
import { formatUsd } from "../../src/util/format.ts";
import { Facts } from "../cache/facts.tsx";
import { posting } from "../shared/host.ts";

export function Retention({ advice: { inUse, spentUsd, bills, offer } }: { advice: RetentionAdvice }): JSX.Element {
  const replayed = Object.entries(bills).map(([name, usd]): [string, string] => [
    `With ${name}${name === inUse ? ", in use" : ""} (estimate)`,
    formatUsd(usd),
  ]);
  return (
    <section aria-label="Cache retention">
      <h2 class="heading">Cache retention</h2>
      <Facts facts={[["As billed, without subagents", formatUsd(spentUsd)], ...replayed]} />
      {offer ? (
        <p class="buttons offer">
          <button class="primary" onClick={posting({ type: "useRetention", retention: offer.retention })}>
            Use {offer.retention}
          </button>
          It would have saved about {formatUsd(offer.savedUsd)} against {inUse}.
        </p>
      ) : (
        <p class="offer">Nothing else would have saved much. Keep {inUse}.</p>
      )}
      <p class="muted offer">The same steps are played again at the same times, with the window left open.</p>
    </section>
  );
}
