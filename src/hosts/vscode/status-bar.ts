import * as vscode from "vscode";
import { headlineOf, type Headline } from "../../presenter/headline.ts";
import type { Forecast } from "../../session/index.ts";
import { coalesced } from "../../util/async.ts";
import { formatDuration, formatPercent, formatUsd } from "../../util/format.ts";
import type { Chats } from "./chats/chats.ts";

const REFRESH_MS = 100;

function textOf({ hitRate, requests, temperature }: Headline): string {
  if (requests === 0) return "Simmer";
  const rate = hitRate === undefined ? "cache not reported" : `${formatPercent(hitRate)} cached`;
  return temperature && hitRate !== undefined ? `${rate}, ${temperature}` : rate;
}

/** No minutes are counted here, which would take a timer. */
function lifetimeText(warmth: Forecast["warmth"]): string | undefined {
  if (!warmth?.lifetime.ms) return undefined;
  return warmth.spent < 1 ? `Expires after ${formatDuration(warmth.lifetime.ms)} without a request` : "Expired";
}

export function driveStatusBar(chats: Chats, item: vscode.StatusBarItem): vscode.Disposable {
  const refresh = (): void => {
    const { presenter, session, title } = chats.inFocus;
    const forecast = session.forecast();
    const headline = headlineOf(presenter.ledger, forecast);
    const { requests, justMissed, spentUsd, lastMiss } = headline;
    const lines = [
      `In: ${title}`,
      lifetimeText(forecast?.warmth),
      `Spent: ${formatUsd(spentUsd)}`,
      lastMiss ? `Last miss: ${lastMiss}` : "No misses.",
    ];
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
  refresh();
  return chats.followFocus(coalesced(REFRESH_MS, refresh));
}
