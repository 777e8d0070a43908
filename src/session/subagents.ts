import pLimit from "p-limit";
import { textIn, type Call } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { sameModel, type PromptHead } from "../log/prompt-head.ts";
import type { RecordOf } from "../log/records.ts";
import { openSubagentLog } from "../log/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { messageOf } from "../util/errors.ts";
import { createAgent, retire, type Agent } from "./agent.ts";
import type { SubagentEvent } from "./events.ts";
import { modelPart } from "./prompt-head.ts";
import { runTurn } from "./turn.ts";

const MAX_AT_ONCE = 3;

const ROLE =
  "You are now a subagent. Do only the task below, without the task tool, and end with a report: it is all that the main agent will see.";

/** Runs one prompt in a subagent, and says what went wrong, if anything. */
async function work(subagent: Agent, prompt: string, signal: AbortSignal): Promise<string | undefined> {
  try {
    subagent.tools.closeOpenCalls({ text: "The main agent handles this call." });
    const input = { text: `${ROLE}\n\n${prompt}`, attachments: [], images: [] };
    subagent.conversation.append({ type: "queued", input });
    const end = await runTurn(subagent, signal);
    return end === "end" ? undefined : `The subagent did not finish: ${end}.`;
  } catch (error) {
    return `The subagent failed: ${messageOf(error)}`;
  } finally {
    await retire(subagent);
  }
}

/** On the parent's model it reads the parent's head from the cache. */
async function freshHead({ conversation: { head }, services }: Agent): Promise<PromptHead> {
  const settings = services.settings();
  const name = { provider: head.provider, model: settings["subagents.model"] || head.model };
  if (sameModel(name, head)) return head;
  await services.models.learn(name);
  return { ...head, ...modelPart(services.models.describe(name), "default", settings) };
}

/** What the main agent gave a subagent to do, from that subagent's first message. */
export const taskIn = (text: string): string => text.replace(`${ROLE}\n\n`, "");

interface Assignment {
  call: Call;
  name: string;
  /** What the user knows it by. */
  number: number;
}

function subagentFor(parent: Agent, conversation: Conversation, { call, name, number }: Assignment): Agent {
  const tell = (event: SubagentEvent): void => {
    parent.emit({ type: "subagent", callId: call.id, name, event });
  };
  conversation.onRecord((record) => {
    if (record.type === "response" && record.usage) {
      const { usage, rates, usd } = record;
      parent.conversation.append({
        type: "delegated",
        subagent: name,
        model: conversation.head.model,
        usage,
        rates,
        usd,
      });
    }
    tell({ type: "recorded", record });
  });
  let asking = 0;
  return createAgent({
    conversation,
    services: parent.services,
    limits: parent.limits,
    permissions: parent.permissions,
    commands: parent.commands,
    earlierPauses: parent.earlierPauses,
    inheritedTokens: conversation.inheritedThrough > 0 ? parent.sender.forecast().tokens : 0,
    actorFor: () => parent.actorFor(call),
    emit: tell,
    approve(question, signal) {
      tell({ type: "asking", count: ++asking });
      const title = `Subagent ${number}: ${question.title}`;
      return parent.approve({ ...question, title, callId: call.id }, signal).finally(() => {
        tell({ type: "asking", count: --asking });
      });
    },
  });
}

export class Subagents {
  private readonly limit = pLimit(MAX_AT_ONCE);

  delegate(parent: Agent, call: Call, prompt: string, forked: boolean, signal: AbortSignal): Promise<Outcome> {
    return this.limit(async () => {
      signal.throwIfAborted();
      const { records, nextId } = parent.conversation;
      const number = records.filter((record) => record.type === "subagent" && record.state === "running").length + 1;
      const name = `${nextId}-${number}`;
      const log = (state: RecordOf<"subagent">["state"]): void => {
        parent.conversation.append({ type: "subagent", callId: call.id, name, number, state });
      };
      log("running");
      const conversation = openSubagentLog(parent.conversation, name, forked);
      try {
        if (!forked) conversation.append({ type: "setup", setup: await freshHead(parent), cause: "start" });
        const failure = await work(subagentFor(parent, conversation, { call, name, number }), prompt, signal);
        const state = failure === undefined ? "done" : signal.aborted ? "cancelled" : "failed";
        log(state);
        const last = conversation.records.findLast((record) => record.type === "assistant");
        const report = last && last.id > conversation.inheritedThrough ? textIn(last.blocks) : "";
        const text = [report, failure].filter(Boolean).join("\n\n");
        return { text, isError: state !== "done", ...(state === "cancelled" && { halted: state }) };
      } finally {
        conversation.close();
      }
    });
  }
}
