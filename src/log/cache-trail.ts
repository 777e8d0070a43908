import type { Rewrite, Usage } from "./billing.ts";
import type { LogRecord, RecordOf } from "./records.ts";

/** A request that the provider began to answer, and so has cached. */
export interface Answered {
  request: RecordOf<"request">;
  usage: Usage;
  responseId: string | undefined;
}

function rewriteOf(record: LogRecord): Rewrite | undefined {
  switch (record.type) {
    case "checkpoint":
    case "undo":
    case "rewind":
      return record.type;
    case "prune":
      return record.results.length > 0 ? "prune" : "eviction";
    case "imagesLost":
      return "eviction";
    case "setup":
      return record.cause === "start" ? undefined : record.cause;
    default:
      return undefined;
  }
}

/** What the live records tell of the provider's cache: the last request, and what has happened since. */
export class CacheTrail {
  /** Main-loop requests, oldest first. The last one is the parent of the next. */
  readonly chats: Answered[] = [];
  /** The declared rewrite since the last main-loop request, if any. */
  rewrite: Rewrite | undefined;
  /** When the last request that read or wrote the conversation's cache started. */
  touchedAt = 0;
  /** Requests made since the last main-loop request, answered or not. */
  sinceChat: RecordOf<"request">[] = [];
  private readonly dropped: RecordOf<"dropped">[] = [];
  private readonly unanswered = new Map<number, RecordOf<"request">>();

  get parent(): Answered | undefined {
    return this.chats.at(-1);
  }

  droppedFields(provider: string): string[] {
    return this.dropped.filter((record) => record.provider === provider).map(({ field }) => field);
  }

  apply(record: LogRecord): void {
    if (record.type === "dropped") this.dropped.push(record);
    if (record.type === "request") {
      this.unanswered.set(record.id, record);
      this.sinceChat = record.kind === "chat" ? [] : [...this.sinceChat, record];
    }
    if (record.type === "response") this.answer(record);
    const rewrite = rewriteOf(record);
    // A rewind alone keeps the prefix, so it must not hide a rewrite that does not.
    if (rewrite && !(rewrite === "rewind" && this.rewrite)) this.rewrite = rewrite;
  }

  private answer({ request: id, usage, responseId }: RecordOf<"response">): void {
    const request = this.unanswered.get(id);
    this.unanswered.delete(id);
    if (!request || !usage || request.kind === "standalone") return;
    this.touchedAt = Math.max(this.touchedAt, request.at);
    if (request.kind !== "chat") return;
    this.chats.push({ request, usage, responseId });
    this.rewrite = undefined;
  }
}
