import { signal } from "@preact/signals";
import { render, type JSX } from "preact";
import type { SpendingMessage } from "../../src/presenter/claude-code-report.ts";
import type { SpendingReport } from "../../src/presenter/spending-report.ts";
import { sum } from "../../src/util/collections.ts";
import { counted, formatUsd } from "../../src/util/format.ts";
import { Figure } from "../cache/facts.tsx";
import { listen, post } from "../shared/host.ts";
import { charted, claude, ClaudeCode } from "./claude-code.tsx";
import { Days } from "./days.tsx";
import { Dearest, MissesByCause } from "./lists.tsx";
import { Retention } from "./retention.tsx";
import "./spending.css";

const PERIODS = [7, 30, 90, undefined];

const state = signal<SpendingReport | undefined>(undefined);

function showPeriod(days: number | undefined): void {
  post({ type: "showPeriod", days, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone });
}

function Report({ report }: { report: SpendingReport }): JSX.Element {
  const { usd, conversations, requests, unpriced, misses, retention } = report;
  return (
    <>
      <div class="figures">
        <Figure
          value={formatUsd(usd)}
          caption={unpriced > 0 ? `spent, and ${counted(unpriced, "request")} with no price` : "spent"}
        />
        <Figure
          value={conversations.toLocaleString("en")}
          caption={conversations === 1 ? "conversation" : "conversations"}
        />
        <Figure value={requests.toLocaleString("en")} caption={requests === 1 ? "request" : "requests"} />
        <Figure value={formatUsd(sum(misses, (miss) => miss.usd))} caption="lost to cache misses" />
      </div>
      <Days report={report} />
      <div class="columns">
        <Dearest spenders={report.dearest} />
        <div>
          {retention && <Retention advice={retention} />}
          <MissesByCause misses={misses} />
        </div>
      </div>
    </>
  );
}

function Spending(): JSX.Element | null {
  const report = state.value;
  if (!report) return null;
  return (
    <main>
      <div class="buttons">
        <h1 class="grow">Spending</h1>
        <span class="line">
          {PERIODS.map((days) => (
            <button
              key={days}
              class="quiet unit"
              aria-pressed={report.days === days}
              onClick={() => {
                showPeriod(days);
              }}
            >
              {days ? `${days} days` : "All time"}
            </button>
          ))}
        </span>
      </div>
      {report.behind > 0 && <p role="status">Still reading {counted(report.behind, "conversation")}…</p>}
      {report.damaged > 0 && (
        <p role="status">
          The records of {counted(report.damaged, "conversation")} are damaged, so these sums may be too low.
        </p>
      )}
      {report.conversations > 0 ? (
        <Report report={report} />
      ) : (
        <p class="muted">Nothing was spent in this period. Every workspace and headless run shows here.</p>
      )}
      <ClaudeCode />
    </main>
  );
}

render(<Spending />, document.body);
listen((message: SpendingMessage) => {
  if (message.type === "report") state.value = message.report;
  if (message.type === "claudeCode") [claude.value, charted.value] = [message.report, undefined];
  if (message.type === "claudeChart") charted.value = message;
  document.body.dataset.ready = "";
});
showPeriod(30);
