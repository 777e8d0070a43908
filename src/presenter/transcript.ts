import { stripVTControlCharacters } from "node:util";
import { addUp, type FileChange } from "../log/changes.ts";
import { callsIn } from "../log/content.ts";
import type { ConversationView } from "../log/conversation.ts";
import type { LogRecord, RecordOf } from "../log/records.ts";
import { State } from "../log/state.ts";
import { rewoundRanges } from "../log/timeline.ts";
import type { SessionEvent, SubagentEvent } from "../session/events.ts";
import type { Services } from "../session/host.ts";
import { isWithinRanges } from "../util/collections.ts";
import { opening, sliceText } from "../util/text.ts";
import type { Page, Row, RowBody, TranscriptChanges } from "./chat-protocol.ts";
import { noticeOf } from "./notices.ts";
import {
  compactionRow,
  listed,
  OUTPUT_LENGTH,
  replyRow,
  noticeRow,
  toolRow,
  userRow,
  type CallProgress,
  type SubagentProgress,
} from "./rows.ts";

const PAGE_ROWS = 30;
const INSTRUCTION_LENGTH = 200;

type Describers = Pick<Services, "tools" | "workspace">;

/** The chat's rows. One is drawn up only when a view asks for it, so a long conversation opens as fast as a short one. */
export class Transcript {
  private readonly slots: { record: number; body: () => RowBody }[] = [];
  private readonly calls = new Map<string, CallProgress & { index: number }>();
  private readonly summaries = new Map<number, RecordOf<"summary">>();
  /** By the subagent's name. Only one that runs has its rows held here. */
  private readonly subagents = new Map<string, { callId: string; rows?: Transcript }>();
  /** What the turn has changed since its first record, until a row tells of it. */
  private turn = { from: 0, changes: new Map<string, FileChange>() };
  private rewound: [number, number][];
  private readonly changed = new Set<number>();
  private streamed = { thinking: "", text: "" };
  private unsent: Omit<TranscriptChanges, keyof Page> | undefined;

  constructor(
    private readonly conversation: Pick<ConversationView, "records" | "state">,
    private readonly services: Describers,
  ) {
    this.rewound = rewoundRanges(conversation.records);
    for (const record of conversation.records) this.apply(record);
  }

  /** Nothing in a subagent is pinned or rewound, so it needs no state. */
  static ofSubagent(records: LogRecord[], services: Describers): Transcript {
    return new Transcript({ records, state: new State([]) }, services);
  }

  get hasWaitingSubagent(): boolean {
    return [...this.subagents.values()].some(({ callId, rows }) => rows && this.calls.get(callId)?.subagent?.wait);
  }

  /** So much has changed unseen that a fresh page is quicker. */
  get isFarAhead(): boolean {
    return this.changed.size > 2 * PAGE_ROWS;
  }

  ofRunningSubagent(name: string): Transcript | undefined {
    return this.subagents.get(name)?.rows;
  }

  private readonly nameOf = (path: string): string => this.services.workspace.paths.nameOf(path);

  private apply(record: LogRecord): void {
    const notice = noticeOf(record);
    const { workspace } = this.services;
    const nameAtHome = (path: string): string => (workspace.worktree?.home ?? workspace).paths.nameOf(path);
    if (notice) this.add(record, () => noticeRow(record, notice, nameAtHome));
    switch (record.type) {
      case "user":
        if (!record.steers) this.endTurn(record.id);
        this.add(record, () => userRow(record, this.conversation.state.choices.pinned.has(record.id)));
        break;
      case "assistant":
        this.addReply(record);
        if (callsIn(record.blocks).length === 0) this.endTurn(record.id + 1);
        break;
      case "rewind":
        this.turn = { from: record.id, changes: new Map() };
        break;
      case "tried": {
        const instructions = record.ways.map(({ instruction }) => opening(instruction, INSTRUCTION_LENGTH));
        this.add(record, () => ({ kind: "ways", instructions }));
        break;
      }
      case "subagent": {
        const { callId, name, number, state } = record;
        this.subagents.set(name, { callId });
        this.progress(callId, ({ subagent }) => ({ subagent: { name, number, state, usd: subagent?.usd } }));
        break;
      }
      case "delegated":
        this.progressOfSubagent(record.subagent, ({ usd = 0 }) => (record.usd ? { usd: usd + record.usd } : {}));
        break;
      case "response":
        if (
          record.outcome === "failed" &&
          this.conversation.state.trail.sinceChat.every(({ id }) => id !== record.request)
        )
          this.restartStream();
        break;
      case "result":
        this.progress(record.callId, () => ({ result: record, liveOutput: "" }));
        break;
      case "jobEnded":
        this.progress(record.callId, () => ({ jobEnd: record }));
        break;
      case "summary":
        this.summaries.set(record.id, record);
        break;
      case "checkpoint": {
        const summary = this.summaries.get(record.summary);
        if (summary) this.add(record, () => compactionRow(record, summary, this.conversation.records));
        break;
      }
      case "pin":
        this.changed.add(this.slots.findLastIndex((slot) => slot.record === record.message));
        break;
      case "changed":
        if (record.by === "user" || !record.callId) break;
        addUp(this.turn.changes, record.changes);
        this.progress(record.callId, ({ changes = new Map<string, FileChange>() }) => {
          addUp(changes, record.changes);
          return { changes };
        });
        break;
      default:
    }
  }

  show(event: SessionEvent): void {
    if (event.type === "recorded") {
      this.apply(event.record);
      if (event.record.type === "rewind")
        this.pending().rewound = this.rewound = rewoundRanges(this.conversation.records);
    }
    if (event.type === "streamed") {
      const part = event.delta.type === "text" ? "text" : "thinking";
      this.streamed[part] += event.delta.text;
      this.pending().stream[part] += event.delta.text;
    }
    if (event.type === "subagent") this.showOfSubagent(event.name, event.event);
    if (event.type !== "printed") return;
    this.progress(event.callId, ({ liveOutput }) => {
      const text = liveOutput + event.text;
      return { liveOutput: stripVTControlCharacters(sliceText(text, text.length - OUTPUT_LENGTH)) };
    });
  }

  /** The last page, for a view that has nothing yet. The next changes hold the whole reply that is under way. */
  start(): Page {
    this.changed.clear();
    this.unsent = { stream: { restart: true, ...this.streamed } };
    return this.lastRows(PAGE_ROWS);
  }

  lastRows(count: number): Page {
    return this.page(this.slots.length - count);
  }

  /** Has the rows that tell of a wait sent again, since their seconds have moved on. */
  refreshWaits(): void {
    for (const [name, { rows }] of this.subagents) if (rows) this.progressOfSubagent(name, () => ({}));
  }

  page(start: number, end?: number): Page {
    const first = Math.max(0, start);
    return {
      rows: this.slots.slice(first, end).flatMap((_, offset) => this.rowAt(first + offset)),
      total: this.slots.length,
    };
  }

  /** The page with the first row that came of a record. */
  around(record: number): { page: Page; index: number } {
    const found = this.slots.findIndex((slot) => slot.record >= record);
    const index = found < 0 ? this.slots.length - 1 : found;
    return { page: this.page(index - PAGE_ROWS / 3, index + PAGE_ROWS), index };
  }

  takeChanges(): TranscriptChanges | undefined {
    if (!this.unsent && this.changed.size === 0) return undefined;
    const rows = [...this.changed].sort((one, other) => one - other).flatMap((index) => this.rowAt(index));
    const changes = { ...this.pending(), rows, total: this.slots.length };
    this.changed.clear();
    this.unsent = undefined;
    return changes;
  }

  private pending(): NonNullable<typeof this.unsent> {
    return (this.unsent ??= { stream: { restart: false, thinking: "", text: "" } });
  }

  private restartStream(): void {
    this.streamed = { thinking: "", text: "" };
    this.pending().stream = { restart: true, ...this.streamed };
  }

  private rowAt(index: number): Row[] {
    const slot = this.slots[index];
    if (!slot) return [];
    const rewound = isWithinRanges(slot.record, this.rewound);
    return [{ ...slot.body(), index, record: slot.record, rewound }];
  }

  private showOfSubagent(name: string, event: SubagentEvent): void {
    const subagent = this.subagents.get(name);
    if (!subagent || event.type === "streamed") return;
    subagent.rows ??= Transcript.ofSubagent([], this.services);
    if (event.type !== "asking") subagent.rows.show(event);
    this.progressOfSubagent(name, () => ({
      ...(event.type === "asking" && { isAsking: event.count > 0 }),
      ...(event.type === "waiting" && { wait: event.wait }),
    }));
  }

  private progressOfSubagent(name: string, update: (present: SubagentProgress) => Partial<SubagentProgress>): void {
    this.progress(this.subagents.get(name)?.callId ?? "", ({ subagent }) => ({
      subagent: subagent && { ...subagent, ...update(subagent) },
    }));
  }

  /** `to` is the first record of what follows. */
  private endTurn(to: number): void {
    const [{ from }, changes] = [this.turn, [...this.turn.changes.values()]];
    this.turn = { from: to, changes: new Map() };
    if (changes.length > 0)
      this.add({ id: to - 1 }, () => ({
        kind: "changes",
        from,
        to,
        files: listed(changes, this.nameOf),
        count: changes.length,
      }));
  }

  private add({ id }: Pick<LogRecord, "id">, body: () => RowBody): void {
    this.changed.add(this.slots.push({ record: id, body }) - 1);
  }

  private addReply(record: RecordOf<"assistant">): void {
    this.restartStream();
    if (record.stop === "cancelled" || record.blocks.some((block) => block.type !== "call" && block.text)) {
      this.add(record, () => replyRow(record));
    }
    const { tools } = this.services;
    for (const call of callsIn(record.blocks)) {
      const progress = { call, liveOutput: "", index: this.slots.length };
      this.calls.set(call.id, progress);
      this.add(record, () => toolRow(progress, tools.describe(call), this.nameOf));
    }
  }

  private progress(callId: string, update: (progress: CallProgress) => Partial<CallProgress>): void {
    const progress = this.calls.get(callId);
    if (progress) this.changed.add(Object.assign(progress, update(progress)).index);
  }
}
