import { signal } from "@preact/signals";
import { render, type JSX } from "preact";
import type { Entry } from "../../src/cache/ledger.ts";
import type { CacheMessage, CacheSummary } from "../../src/presenter/cache-summary.ts";
import { Icon } from "../shared/controls.tsx";
import { listen, post } from "../shared/host.ts";
import "./cache.css";
import { Glance } from "./glance.tsx";
import { ContextMeter } from "./meter.tsx";
import { Misses } from "./misses.tsx";
import { Receipts } from "./receipts.tsx";
import { Requests } from "./requests.tsx";
import { TotalsTable } from "./totals.tsx";

const state = signal<{ entries: Entry[]; summary: CacheSummary } | undefined>(undefined);

function reveal({ id }: Entry): void {
  post({ type: "reveal", record: id });
}

function Panel(): JSX.Element | null {
  if (!state.value) return null;
  const { entries, summary } = state.value;
  return (
    <>
      {summary.banner && (
        <div class="banner">
          <Icon name="info" />
          {summary.banner}
        </div>
      )}
      {summary.title && <h1 class="subject clip">{summary.title}</h1>}
      {entries.length === 0 ? (
        <p class="empty muted">No requests yet. Once you send a message, this shows what each request cost, and why.</p>
      ) : (
        <main>
          <Glance summary={summary} entries={entries} />
          <Requests entries={entries} onReveal={reveal} />
          <div class="columns">
            <div>
              {summary.meter && <ContextMeter meter={summary.meter} />}
              <TotalsTable summary={summary} />
            </div>
            <Misses entries={entries} totals={summary.totals} onReveal={reveal} />
            <Receipts receipts={summary.receipts} />
          </div>
        </main>
      )}
    </>
  );
}

render(<Panel />, document.body);
listen(({ from, entries, summary }: CacheMessage) => {
  const known = state.value?.entries ?? [];
  const unchanged = entries.length === 0 && from === known.length;
  state.value = { entries: unchanged ? known : [...known.slice(0, from), ...entries], summary };
  document.body.dataset.ready = "";
});
