import { damageReport, describeRetry } from "./notices.ts";
import { changesSince } from "../session/restore.ts";
import { counted, formatPercent, formatTokens, formatUsd } from "../util/format.ts";
import { opening } from "../util/text.ts";
import type { Forecast } from "../cache/forecast.ts";
import type { Editor } from "../hosts/vscode/editor/editor.ts";
import type { Session } from "../hosts/vscode/session.ts";
import type { Banner, ChatStatus } from "./chat-protocol.ts";
import { coldNoticeOf } from "./cold-notice.ts";
import { headlineOf } from "./headline.ts";
import { changedFile, LISTED_FILES } from "./rows.ts";

const LINE_LENGTH = 200;

function bannersOf({ conversation, agent }: Session, { settings, keys, mcp }: Editor): Banner[] {
  const { provider, model } = agent.engine.heads.choice;
  const { waiting } = agent.engine.heads;
  const candidates: [unknown, Banner["level"], string, label?: string, command?: string][] = [
    [settings.banner, "info", settings.banner],
    [settings.problem, "warning", settings.problem ?? "", "Open settings", "openSettings"],
    [
      !conversation.writable,
      "warning",
      "This conversation is open in another window, so it is read-only here.",
      "Continue in a branch",
      "branch",
    ],
    [conversation.damagedLines.length, "warning", damageReport(conversation.damagedLines)],
    [keys.isMissing(provider), "warning", "Simmer needs an API key, or a local server.", "Set API key", "setKey"],
    [!model, "warning", "No model is chosen yet.", "Choose model", "chooseModel"],
    [
      mcp.unapproved.length,
      "info",
      `This workspace has ${counted(mcp.unapproved.length, "MCP server")} that you have not approved.`,
      "Review",
      "reviewServers",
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

function usageOf({ ledger, agent }: Session, forecast: Forecast): string {
  const { hitRate, spentUsd } = headlineOf(ledger, forecast);
  const { capUsd } = agent.engine.guard;
  return [
    `${formatTokens(forecast.tokens)} tokens`,
    ...(hitRate === undefined ? [] : [`${formatPercent(hitRate)} cached`]),
    ...(spentUsd === undefined ? [] : [`${formatUsd(spentUsd)}${capUsd ? ` of ${formatUsd(capUsd)}` : ""}`]),
  ].join(" · ");
}

/** All of the chat view but its rows. Every part is bounded, however long the conversation. */
export function chatStatusOf(session: Session, editor: Editor): ChatStatus {
  const { conversation, agent, approvals, forecast } = session;
  const { activity, engine } = agent;
  const { facts } = conversation.state;
  const { choice } = engine.heads;
  const changes = changesSince(conversation, 0);
  const nameOf = (path: string): string => editor.workspace.nameOf(path);
  return {
    banners: bannersOf(session, editor),
    readOnly: !conversation.writable,
    activity,
    summarising: engine.summariser.running,
    retry: engine.retry && describeRetry(engine.retry),
    canContinue: !activity && conversation.writable && (facts.turnOpen || conversation.queue.size > 0),
    model: choice.model,
    effort: editor.models.describe(choice).efforts.length > 0 ? choice.effort : undefined,
    mode: engine.mode,
    questions: [...approvals.pending.values()].map(({ view }) => view),
    queue: [...conversation.queue.values()].map(({ id, input }) => ({ id, text: opening(input.text, LINE_LENGTH) })),
    todos: facts.todos,
    changes: {
      files: changes.slice(-LISTED_FILES).map((change) => changedFile(change, nameOf)),
      count: changes.length,
    },
    jobs: engine.jobs.running.map(({ id, command }) => ({ id, command: opening(command, LINE_LENGTH) })),
    undoableCheckpoint: facts.checkpoints.at(-1)?.id,
    usage: forecast && usageOf(session, forecast),
    cold: forecast && !activity ? coldNoticeOf(forecast, facts, editor.settings.current) : undefined,
  };
}
