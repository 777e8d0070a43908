import { stripVTControlCharacters } from "node:util";
import type { AgentEvent } from "../session/host.ts";
import { noticeOf } from "./notices.ts";
import { callsIn } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import type { LogRecord, RecordOf } from "../log/records.ts";
import { sliceText } from "../util/text.ts";
import type { Page, Row, RowBody, TranscriptChanges } from "./chat-protocol.ts";
import { compactionRow, OUTPUT_LENGTH, replyRow, toolRow, userRow, type CallProgress, type NameOf } from "./rows.ts";

const PAGE_ROWS = 30;

/** The chat's rows. One is drawn up only when a view asks for it, so a long conversation opens as fast as a short one. */
export class Transcript {
  private readonly slots: { record: number; body: () => RowBody }[] = [];
  private readonly calls = new Map<string, CallProgress & { index: number }>();
  private readonly summaries = new Map<number, RecordOf<"summary">>();
  private readonly rewound: [number, number][] = [];
  private readonly changed = new Set<number>();
  private streamed = { thinking: "", text: "" };
  private unsent: Omit<TranscriptChanges, keyof Page> | undefined;

  constructor(
    private readonly conversation: Conversation,
    private readonly nameOf: NameOf,
  ) {
    for (const record of conversation.records) this.apply(record);
  }

  apply(record: LogRecord): void {
    const notice = noticeOf(record);
    if (notice) this.add(record, () => ({ kind: "notice", ...notice }));
    switch (record.type) {
      case "user":
        this.add(record, () => userRow(record, this.conversation.state.facts.pinned.has(record.id)));
        break;
      case "assistant":
        this.addReply(record);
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
      case "summary":
        this.summaries.set(record.id, record);
        break;
      case "checkpoint": {
        const summary = this.summaries.get(record.summary);
        if (summary) this.add(record, () => compactionRow(record, summary));
        break;
      }
      case "pin":
        this.changed.add(this.slots.findLastIndex((slot) => slot.record === record.message));
        break;
      case "rewind":
        this.rewound.push([record.to, record.id]);
        this.pending().rewound.push([record.to, record.id]);
        break;
      default:
    }
  }

  show(event: AgentEvent): void {
    if (event.type === "delta") {
      const part = event.delta.type === "text" ? "text" : "thinking";
      this.streamed[part] += event.delta.text;
      this.pending().stream[part] += event.delta.text;
    }
    if (event.type !== "output") return;
    this.progress(event.callId, ({ liveOutput }) => {
      const text = liveOutput + event.text;
      return { liveOutput: stripVTControlCharacters(sliceText(text, text.length - OUTPUT_LENGTH)) };
    });
  }

  /** The last page, for a view that has nothing yet. The next changes hold the whole reply that is under way. */
  start(): Page {
    this.changed.clear();
    this.unsent = { stream: { restart: true, ...this.streamed }, rewound: [] };
    return this.page(this.slots.length - PAGE_ROWS);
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
    return (this.unsent ??= { stream: { restart: false, thinking: "", text: "" }, rewound: [] });
  }

  private restartStream(): void {
    this.streamed = { thinking: "", text: "" };
    this.pending().stream = { restart: true, ...this.streamed };
  }

  private rowAt(index: number): Row[] {
    const slot = this.slots[index];
    if (!slot) return [];
    const rewound = this.rewound.some(([from, to]) => slot.record >= from && slot.record < to);
    return [{ ...slot.body(), index, record: slot.record, rewound }];
  }

  private add({ id }: LogRecord, body: () => RowBody): void {
    this.changed.add(this.slots.push({ record: id, body }) - 1);
  }

  private addReply(record: RecordOf<"assistant">): void {
    this.restartStream();
    if (record.stop === "cancelled" || record.blocks.some((block) => block.type !== "call" && block.text)) {
      this.add(record, () => replyRow(record));
    }
    for (const call of callsIn(record.blocks)) {
      const progress = { call, liveOutput: "", index: this.slots.length };
      this.calls.set(call.id, progress);
      this.add(record, () => toolRow(progress, this.nameOf));
    }
  }

  private progress(callId: string, update: (progress: CallProgress) => Partial<CallProgress>): void {
    const progress = this.calls.get(callId);
    if (progress) this.changed.add(Object.assign(progress, update(progress)).index);
  }
}
