import type * as vscode from "vscode";
import { Agent } from "../../session/agent.ts";
import type { AgentEvent } from "../../session/host.ts";
import { Ledger } from "../../cache/ledger.ts";
import type { Forecast } from "../../cache/forecast.ts";
import type { Conversation } from "../../log/conversation.ts";
import { messageOf } from "../../util/errors.ts";
import type { LogRecord } from "../../log/records.ts";
import { Approvals } from "./approvals.ts";
import { showError } from "./dialogs.ts";
import type { Editor } from "./editor/editor.ts";
import { Transcript } from "../../presenter/transcript.ts";

export type SessionEvent = { type: "opened" | "status" } | { type: "record"; record: LogRecord };

/** The open conversation, with what the views derive from it. */
export class Session {
  readonly agent: Agent;
  readonly ledger: Ledger;
  readonly transcript: Transcript;
  readonly approvals: Approvals;

  constructor(
    readonly conversation: Conversation,
    editor: Editor,
    private events: vscode.EventEmitter<SessionEvent> | undefined,
  ) {
    this.ledger = new Ledger(conversation.records, conversation.inheritedThrough);
    this.transcript = new Transcript(conversation, (path) => editor.workspace.nameOf(path));
    this.approvals = new Approvals(editor.documents, () => this.events?.fire({ type: "status" }));
    conversation.onRecord((record) => {
      this.ledger.apply(record);
      this.transcript.apply(record);
      this.events?.fire({ type: "record", record });
    });
    const emit = (event: AgentEvent): void => {
      this.transcript.show(event);
      this.events?.fire({ type: "status" });
    };
    this.agent = new Agent(conversation, editor.hostFor({ emit, approve: (...args) => this.approvals.ask(...args) }));
  }

  /** Undefined until the first message has been sent. */
  get forecast(): Forecast | undefined {
    return this.conversation.state.facts.head && this.agent.engine.sender.forecast();
  }

  /** Another conversation has taken the views. */
  mute(): void {
    this.events = undefined;
  }

  /** The agent writes its failures into the chat, so only those that it could not write need a notification. */
  async work<Result>(running: Promise<Result>): Promise<Result | undefined> {
    try {
      return await running;
    } catch (error) {
      const last = this.conversation.records.findLast((record) => record.type === "notice");
      if (last?.text !== messageOf(error)) showError(error);
      return undefined;
    }
  }
}
