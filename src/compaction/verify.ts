import { callsIn, textIn, type Replay } from "../conversation/content.ts";
import type { Answer } from "../request/sender.ts";

export interface Written {
  text: string;
  native?: Replay;
}

/** A summary, or why the attempt is discarded. */
export type Attempt = Written | { flaw: string };

export function verifySummary({ blocks, stop, native }: Answer, replacedBytes: number): Attempt {
  if (native)
    return native.text || native.item.encrypted_content
      ? { text: native.text, native: native.item }
      : { flaw: "was empty" };
  if (callsIn(blocks).length > 0) return { flaw: "called a tool" };
  if (stop === "refusal") return { flaw: "was refused" };
  if (stop === "length") return { flaw: "was cut off" };
  const reply = textIn(blocks);
  const [start, end] = [reply.indexOf("<summary>"), reply.lastIndexOf("</summary>")];
  if (reply && (start < 0 || end < start)) return { flaw: "had no closed <summary>" };
  const text = reply.slice(start + "<summary>".length, end).trim();
  if (!text) return { flaw: "was empty" };
  return Buffer.byteLength(text) < replacedBytes ? { text } : { flaw: "was no smaller than what it replaces" };
}
