// Bookkeeping records that the user should hear of, in words that the sidebar and the headless entry share.
import { counted, formatDuration, formatTokens, formatUsd, someOf } from "../util/format.ts";
import type { LogRecord, RecordOf } from "../log/records.ts";
import type { ErrorKind } from "../providers/errors.ts";
import { ROLES_IN_A_ROW } from "../providers/formats/wire.ts";
import { MAX_ATTEMPTS, type Wait } from "../request/waiting.ts";

export type Notice = Pick<RecordOf<"notice">, "level" | "text" | "remedy">;

const info = (text: string): Notice => ({ level: "info", text });

function headNotice({ cause, setup: head }: RecordOf<"setup">): Notice | undefined {
  if (cause === "start") return undefined;
  if (cause === "tools") return info("Tools and instructions were brought up to date.");
  if (cause === "retention") return info(`The cache's retention is now ${head.retention}.`);
  const { effort } = head.thinking;
  if (cause === "settings") return info(`Settings applied: ${effort} effort, ${head.retention} cache retention.`);
  return info(`Now using ${head.model}${effort === "default" ? "" : ` at ${effort} effort`}.`);
}

function rewindReport({ isUndo, conversation, message, restored, deleted }: RecordOf<"rewound">): string {
  if (isUndo && conversation) return "Rewind undone.";
  if (conversation) return message ? `Rewound to before “${message}”.` : "Rewound.";
  const count = restored.length + deleted.length;
  return count > 0 ? `Rewound the ${count > 1 ? "files" : "file"}, and kept the conversation.` : "Nothing was rewound.";
}

function appliedReport({ changes, marked, left, ignored }: RecordOf<"applied">): Notice {
  const parts = [
    changes.length > 0 ? `Applied ${counted(changes.length, "file")} to your folder.` : "Your folder is unchanged.",
    marked.length > 0 && `Conflict markers are in ${counted(marked.length, "file")}.`,
    left.length > 0 && `${counted(left.length, "file is", "files are")} not applied.`,
    ignored.length > 0 && `Ignored files stay in the worktree: ${someOf(ignored)}.`,
  ];
  return { level: marked.length + left.length > 0 ? "warning" : "info", text: parts.filter(Boolean).join(" ") };
}

export function noticeOf(record: LogRecord): Notice | undefined {
  switch (record.type) {
    case "notice":
      return { level: record.level, text: record.text, ...(record.remedy && { remedy: record.remedy }) };
    case "jobEnded": {
      const { job, command, outcome, ending } = record;
      const text =
        outcome === "stopped" ? `Stopped job ${job}, “${command}”.` : `Job ${job}, “${command}”, has ended. ${ending}`;
      return { level: outcome === "failed" ? "warning" : "info", text };
    }
    case "setup":
      return headNotice(record);
    case "dropped":
      if (record.field === ROLES_IN_A_ROW)
        return info("This model needs user and assistant to take turns, so Simmer sends it that way.");
      return { level: "warning", text: `The endpoint rejected the field ${record.field}, so it is no longer sent.` };
    case "decision":
      if (record.move === "holdSummary") return info(`Writing a summary while you are away. ${record.reason}`);
      return record.move === "keepAlive"
        ? info(`Kept the cache warm while you were away, for ${formatUsd(record.numbers.costUsd)}.`)
        : undefined;
    case "summaryFailed":
      if (record.quiet) return undefined;
      return { level: "warning", text: `No summary could be made, so the history stays as it is. ${record.reason}` };
    case "prune": {
      const parts = [
        counted(record.results.length, "old tool result"),
        `the images of ${counted(record.images.length, "message")}`,
      ];
      const removed = parts.filter((_, index) => [record.results, record.images][index]?.length).join(" and ");
      return info(
        `Took ${removed} out of the context (${formatTokens(record.tokensFreed)} tokens). The model can recall them.`,
      );
    }
    case "undo":
      return info("Compaction undone. Automatic ones now wait for the window's limit.");
    case "imagesLost":
      return {
        level: "warning",
        text: `The stored copy of ${counted(record.hashes.length, "image")} is missing or damaged, so the model gets a placeholder.`,
      };
    case "moved":
      return info(
        record.worktree
          ? "This conversation works in a worktree: a copy of your files, without ignored folders. Yours change only when you apply it."
          : "This conversation now works in your own folder.",
      );
    case "applied":
      return appliedReport(record);
    case "rewound":
      return { level: record.left.length > 0 ? "warning" : "info", text: rewindReport(record) };
    default:
      return undefined;
  }
}

const RETRY_CAUSES: Partial<Record<ErrorKind, string>> = {
  rateLimit: "Rate limited",
  overloaded: "The provider is overloaded",
  silence: "The provider stopped answering",
  garbled: "The reply was garbled",
};

export function describeWait(wait: Wait): string {
  if (wait.type === "silence") {
    const span = formatDuration(Date.now() - wait.since);
    return wait.hasBegun
      ? `The reply has been silent for ${span}…`
      : `Waiting for the model's first word, ${span} so far…`;
  }
  const left = formatDuration(Math.max(1000, wait.since + wait.delayMs - Date.now()));
  return `${RETRY_CAUSES[wait.error.kind] ?? "The connection failed"}. Trying again in ${left} (attempt ${wait.attempt} of ${MAX_ATTEMPTS}).`;
}

export function damageReport(lines: readonly number[]): string {
  return `The saved conversation is damaged in ${counted(lines.length, "place")}, first at line ${lines[0] ?? 0}. Every whole record was loaded.`;
}
