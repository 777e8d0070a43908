import type { JSX } from "preact";
import type { Receipt } from "../../src/cache/receipts.ts";
import { counted, formatTokens, formatUsd } from "../../src/util/format.ts";
import { posting } from "../shared/host.ts";
import { ROUTE_NAMES } from "../shared/routes.ts";
import { Facts } from "./facts.tsx";
import { Newest } from "./newest.tsx";

function paybackOf({ stepsToPayBack, stepsSince, rebuildUsd, isUndone }: Receipt): string | undefined {
  if (isUndone) return undefined;
  if (stepsToPayBack === undefined) return rebuildUsd === undefined ? undefined : "never";
  if (stepsToPayBack === 0) return "at once";
  return `${counted(stepsToPayBack, "step")}, ${stepsSince >= stepsToPayBack ? "done" : `${stepsToPayBack - stepsSince} to go`}`;
}

function receiptItem(receipt: Receipt): JSX.Element {
  const {
    checkpoint,
    route,
    reason,
    tokensBefore,
    tokensAfter,
    predictedRead,
    actualRead,
    summaryUsd,
    otherRouteUsd,
    rebuildUsd,
  } = receipt;
  const forked = route === "fork" || route === "server";
  return (
    <li key={checkpoint} class="receipt">
      <button class="link" onClick={posting({ type: "reveal", record: checkpoint })}>
        {ROUTE_NAMES[route]}: {formatTokens(tokensBefore)} → {formatTokens(tokensAfter)}
      </button>
      {receipt.isUndone && <p>Undone.</p>}
      {reason && <p class="muted">{reason}</p>}
      <Facts
        facts={[
          ["Cache read", formatTokens(actualRead)],
          ["Predicted read", forked && formatTokens(predictedRead)],
          ["Summary", formatUsd(summaryUsd)],
          [`${forked ? "Standalone" : "Forked"} (estimate)`, otherRouteUsd !== undefined && formatUsd(otherRouteUsd)],
          ["Rebuild", receipt.stepsSince === 0 ? !receipt.isUndone && "at the next request" : formatUsd(rebuildUsd)],
          ["Pays back (estimate)", paybackOf(receipt)],
        ]}
      />
    </li>
  );
}

export function Receipts({ receipts }: { receipts: Receipt[] }): JSX.Element {
  return (
    <section aria-label="Compactions">
      <h2 class="heading">Compactions</h2>
      {receipts.length === 0 && <p class="muted">None yet. Each one leaves a receipt here.</p>}
      <Newest items={receipts} first={1} draw={receiptItem} />
    </section>
  );
}
