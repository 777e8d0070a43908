import type { JSX } from "preact";
import type { MissCause } from "../../src/cache/verdict.ts";
import type { Spender, SpendingReport } from "../../src/presenter/spending-report.ts";
import { counted, formatUsd } from "../../src/util/format.ts";
import { Facts } from "../cache/facts.tsx";
import { posting } from "../shared/host.ts";
import { dayName, folderName } from "./names.ts";

const CAUSE_NAMES: Record<MissCause, string> = {
  pause: "A pause outlasted the cache",
  dropped: "The provider dropped it",
  changed: "The prompt changed",
};

export function Dearest({ spenders }: { spenders: Spender[] }): JSX.Element {
  return (
    <section aria-label="Dearest conversations">
      <h2 class="heading">Dearest conversations</h2>
      <ol class="spenders">
        {spenders.map(({ id, title, workspace, usd, isPriced, lastDay, isHeadless, canOpen }) => (
          <li key={id}>
            {canOpen ? (
              <button class="link clip" onClick={posting({ type: "openConversation", id })}>
                {title}
              </button>
            ) : (
              <span
                class={title === undefined ? "clip muted" : "clip"}
                title={title && "It opens only where it was held."}
              >
                {title ?? "Deleted conversation"}
              </span>
            )}
            <span class="clip muted" title={workspace}>
              {dayName(lastDay, "UTC")} · {folderName(workspace)}
              {isHeadless && " · headless"}
            </span>
            <span class="number">{formatUsd(isPriced ? usd : undefined)}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}

export function MissesByCause({ misses }: Pick<SpendingReport, "misses">): JSX.Element {
  return (
    <section aria-label="Misses by cause">
      <h2 class="heading">Misses by cause</h2>
      {misses.length === 0 && <p class="muted">None.</p>}
      <Facts
        facts={misses.map(({ cause, count, usd }) => [
          `${CAUSE_NAMES[cause]}, ${counted(count, "time")}`,
          formatUsd(usd),
        ])}
      />
    </section>
  );
}
