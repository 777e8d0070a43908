import type { Forecast } from "../cache/forecast.ts";
import type { Ledger } from "../cache/ledger.ts";
import { hasExpired } from "../cache/lifetime.ts";
import { READ_ONLY, type ConversationView } from "../log/conversation.ts";
import type { SessionStatus } from "../session/session.ts";
import { counted, formatPercent, formatTokens, formatUsd } from "../util/format.ts";
import { opening } from "../util/text.ts";
import type { Banner, ChatStatus } from "./chat-protocol.ts";
import { waysAround } from "./comparison.ts";
import { headlineOf } from "./headline.ts";
import { damageReport, describeWait } from "./notices.ts";
import type { Presenter, WindowState } from "./presenter.ts";
import { coldNoticeOf, waysPrices } from "./quotes.ts";
import { changedFile, LISTED_FILES } from "./rows.ts";

const LINE_LENGTH = 200;

function bannersOf(conversation: ConversationView, { choice, waiting }: SessionStatus, window: WindowState): Banner[] {
  const { provider, model } = choice;
  const { banner, settingsProblem, unapprovedServers } = window;
  const candidates: [unknown, Banner["level"], string, label?: string, command?: string][] = [
    [banner, "info", banner],
    [settingsProblem, "warning", settingsProblem ?? "", "Open settings", "openSettings"],
    [
      window.costSettings.length,
      "warning",
      `This workspace's settings can change your bill: ${window.costSettings.join(", ")}.`,
      "Open them",
      "openWorkspaceSettings",
    ],
    [!conversation.writable, "warning", READ_ONLY, "Continue in a branch", "branch"],
    [conversation.damagedLines.length, "warning", damageReport(conversation.damagedLines)],
    [window.lacksKey(provider), "warning", "Simmer needs an API key, or a local server.", "Set API key", "setKey"],
    [!model, "warning", "No model is chosen yet.", "Choose model", "chooseModel"],
    [
      unapprovedServers,
      "info",
      `This workspace has ${counted(unapprovedServers, "MCP server")} that you have not approved.`,
      "Review",
      "reviewServers",
    ],
    [
      window.troubledServers.length,
      "warning",
      `MCP: ${opening(window.troubledServers.join(", "), LINE_LENGTH)} did not start.`,
      "Show",
      "showServers",
    ],
    [waiting, "info", `Changed ${waiting ?? ""} will apply once the cache is cold.`, "Apply now", "applyChanges"],
  ];
  return candidates
    .filter(([applies]) => applies)
    .map(([, level, text, label, command]) => ({
      level,
      text,
      ...(label && command && { action: { label, command } }),
    }));
}

function usageOf(ledger: Ledger, forecast: Forecast, { capUsd, countedUsd }: SessionStatus): string {
  const { hitRate, spentUsd } = headlineOf(ledger, forecast);
  const isNominal = countedUsd - (spentUsd ?? 0) > 1e-9;
  const capped = capUsd && `${isNominal ? "nominally " : ""}${formatUsd(countedUsd)} of ${formatUsd(capUsd)}`;
  return [
    `${formatTokens(forecast.tokens)} tokens${forecast.parent?.usage.detail === "estimate" ? ", estimated" : ""}`,
    hitRate !== undefined && `${formatPercent(hitRate)} cached`,
    capped ?? (spentUsd !== undefined && formatUsd(spentUsd)),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** All of the chat view but its rows. It grows with no conversation, only with a rewind's list of files. */
export function chatStatusOf(
  { session, services, ledger, questions, waysForm }: Presenter,
  window: WindowState,
): ChatStatus {
  const [{ log }, status, forecast, changes] = [session, session.status(), session.forecast(), session.changedFiles()];
  const { activity, choice, wait } = status;
  const { worktree } = services.workspace;
  const nameOf = (path: string): string => services.workspace.paths.nameOf(path);
  return {
    banners: bannersOf(log, hasExpired(forecast?.warmth) ? { ...status, waiting: undefined } : status, window),
    readOnly: !log.writable,
    activity,
    summarising: status.summarising,
    wait: wait && describeWait(wait),
    canContinue: status.canResume,
    hasPlan: status.hasPlan,
    model: choice.model,
    effort: services.models.describe(choice).efforts.length > 0 ? choice.effort : undefined,
    mode: status.mode,
    questions: questions.views,
    queue: [...log.queue.values()].map(({ id, input }) => ({ id, text: opening(input.text, LINE_LENGTH) })),
    todos: log.state.work.todos,
    changes: {
      files: changes.slice(-LISTED_FILES).map((change) => changedFile(change, nameOf)),
      count: changes.length,
    },
    worktree: worktree && { name: worktree.name, isWay: waysAround(log) !== undefined },
    ways: waysForm && { ...waysForm, prices: waysPrices(session, waysForm.before) },
    jobs: status.jobs.map(({ id, command }) => ({ id, command: opening(command, LINE_LENGTH) })),
    undoableCheckpoint: log.state.compactions.checkpoints.at(-1)?.id,
    undoableRewind: status.undoableRewind,
    usage: forecast && usageOf(ledger, forecast, status),
    cold:
      forecast && (!activity || (activity === "turn" && questions.views.length > 0))
        ? coldNoticeOf(session, forecast)
        : undefined,
  };
}
