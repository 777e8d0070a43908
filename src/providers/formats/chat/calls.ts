import type { Call } from "../../../log/content.ts";

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null };
  /** Gemini's thought signature. */
  extra_content?: unknown;
}

function isWholeJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Puts streamed tool calls together. Servers repeat, change, blank or leave out both indexes and ids. */
export class CallAssembler {
  readonly calls: Call[] = [];
  private readonly byIndex = new Map<number, Call>();

  accept(delta: CallDelta): void {
    const call = this.continued(delta) ?? this.open();
    if (typeof delta.index === "number") this.byIndex.set(delta.index, call);
    call.id ||= delta.id ?? "";
    call.name ||= delta.function?.name ?? "";
    const args = delta.function?.arguments ?? "";
    call.args += typeof args === "string" ? args : JSON.stringify(args);
    if (delta.extra_content) call.replay = { extra_content: delta.extra_content };
  }

  private continued({ index, id, function: part }: CallDelta): Call | undefined {
    const latest = typeof index === "number" ? this.byIndex.get(index) : this.calls.at(-1);
    const hasOtherId = id && latest?.id && latest.id !== id;
    // A new id without a name begins no call.
    const call = hasOtherId
      ? (this.calls.find((known) => known.id === id) ?? (part?.name ? undefined : latest))
      : latest;
    if (!call || !part?.name || !call.name) return call;
    const startsAnother = part.name !== call.name || (isWholeJson(call.args) && (!id || Boolean(part.arguments)));
    return startsAnother ? undefined : call;
  }

  private open(): Call {
    const call: Call = { type: "call", id: "", name: "", args: "" };
    this.calls.push(call);
    return call;
  }
}
