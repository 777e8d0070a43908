import * as vscode from "vscode";
import { headlineOf, type Headline } from "../../presenter/headline.ts";
import { coalesced } from "../../util/async.ts";
import { formatPercent, formatUsd } from "../../util/format.ts";
import type { Shown } from "./shown.ts";

const REFRESH_MS = 100;

function textOf({ hitRate, requests, temperature }: Headline): string {
  if (requests === 0) return "Simmer";
  const rate = hitRate === undefined ? "cache not reported" : `${formatPercent(hitRate)} cached`;
  return temperature && hitRate !== undefined ? `${rate}, ${temperature}` : rate;
}

export function driveStatusBar(shown: Shown, item: vscode.StatusBarItem): vscode.Disposable {
  const refresh = (): void => {
    const headline = headlineOf(shown.presenter.ledger, shown.session.forecast());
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
  return shown.events.event(coalesced(REFRESH_MS, refresh));
}
