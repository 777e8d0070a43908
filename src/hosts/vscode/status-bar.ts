import * as vscode from "vscode";
import { formatPercent, formatUsd } from "../../util/format.ts";
import type { App } from "./app.ts";
import { coalesced } from "./coalesced.ts";
import { headlineOf, type Headline } from "../../presenter/headline.ts";

const REFRESH_MS = 100;

function textOf({ hitRate, requests, temperature }: Headline): string {
  if (requests === 0) return "Simmer";
  const rate = hitRate === undefined ? "cache not reported" : `${formatPercent(hitRate)} cached`;
  return temperature && hitRate !== undefined ? `${rate}, ${temperature}` : rate;
}

export function driveStatusBar(app: App, item: vscode.StatusBarItem): vscode.Disposable {
  const refresh = (): void => {
    const headline = headlineOf(app.session.ledger, app.session.forecast);
    const { requests, justMissed, expiry, spentUsd, lastMiss } = headline;
    const lines = [expiry, `Spent: ${formatUsd(spentUsd)}`, lastMiss ? `Last miss: ${lastMiss}` : "No misses."];
    const tooltip =
      requests > 0 ? ["Simmer: hit rate of the last 10 requests", ...lines].filter(Boolean).join("\n") : "Open Simmer";
    const text = `$(${justMissed ? "warning" : "flame"}) ${textOf(headline)}`;
    // Setting even the same text again would close an open tooltip.
    if (item.text === text && item.tooltip === tooltip) return;
    item.text = text;
    item.tooltip = tooltip;
    item.command = requests > 0 ? "simmer.openCache" : "simmer.chat.focus";
    item.backgroundColor = justMissed ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  };
  return app.events.event(coalesced(REFRESH_MS, refresh));
}
