import pLimit from "p-limit";
import { textIn, type Call } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import type { LogRecord } from "../log/records.ts";
import { openSubagentLog } from "../log/store.ts";
import { opening } from "../util/text.ts";
import { blocksAsText } from "../log/as-text.ts";
import type { Outcome } from "../tools/tool.ts";
import type { Host } from "./host.ts";

const MAX_AT_ONCE = 3;

const ROLE =
  "You are now a subagent. Do only the task below, without the task tool, and end with a report: it is all that the main agent will see.";

/** Runs one prompt in a subagent's conversation, and says what went wrong, if anything. */
export type RunSubagent = (
  child: Conversation,
  host: Host,
  prompt: string,
  signal: AbortSignal,
) => Promise<string | undefined>;

export class Subagents {
  private readonly limit = pLimit(MAX_AT_ONCE);
  private started = 0;

  constructor(
    private readonly parent: Conversation,
    private readonly host: Host,
    private readonly runSubagent: RunSubagent,
  ) {}

  delegate(call: Call, prompt: string, forked: boolean, signal: AbortSignal): Promise<Outcome> {
    return this.limit(async () => {
      signal.throwIfAborted();
      const name = `${this.parent.nextId}-${++this.started}`;
      const child = await openSubagentLog(this.parent, name, forked);
      try {
        if (!forked) child.append({ type: "setup", setup: this.parent.head, cause: "start" });
        child.onRecord((record) => {
          this.relay(record, child, name, call);
        });
        const failure = await this.runSubagent(child, this.hostFor(call), `${ROLE}\n\n${prompt}`, signal);
        const own = child.records.filter(({ id }) => id > child.inheritedThrough);
        const report = textIn(own.findLast((record) => record.type === "assistant")?.blocks ?? []);
        const changes = own.flatMap((record) => (record.type === "result" ? (record.changes ?? []) : []));
        return { text: [report, failure].filter(Boolean).join("\n\n"), isError: failure !== undefined, changes };
      } finally {
        await child.close();
      }
    });
  }

  /** The subagent's stream stays out of the parent's view, and its questions show under the call that started it. */
  private hostFor(call: Call): Host {
    const { host } = this;
    return {
      ...host,
      emit: () => undefined,
      approve: (question, signal) =>
        host.approve({ ...question, title: `Subagent: ${question.title}`, callId: call.id }, signal),
    };
  }

  private relay(record: LogRecord, child: Conversation, subagent: string, call: Call): void {
    if (record.type === "response" && record.usage) {
      const { usage, rates, usd } = record;
      this.parent.append({ type: "delegated", subagent, model: child.head.model, usage, rates, usd });
    }
    if (record.type === "assistant")
      this.host.emit({ type: "output", callId: call.id, text: `${opening(blocksAsText(record.blocks), 200)}\n` });
  }
}
