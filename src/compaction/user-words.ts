// What the user typed, for a checkpoint. It comes from the log each time, so no number of compactions wears it down.
import type { RecordOf } from "../conversation/records.ts";
import { enclose, opening } from "../conversation/text.ts";
import { recordAsText } from "../conversation/transcript.ts";

const OPENING_LENGTH = 100;
/** Openings get this share of the budget on top; past it, only a range of addresses is left. */
const OPENINGS_SHARE = 0.25;

type UserRecord = RecordOf<"user">;

function whole(record: UserRecord, pinned: boolean): string {
  const { text, attachments, images } = record.input;
  const extras = [...attachments.map(({ label }) => label), ...images.map(() => "an image")];
  const label = `Address ${record.id}${pinned ? ", pinned" : ""}${extras.length > 0 ? `, with ${extras.join(", ")}` : ""}:`;
  return `${label}\n${enclose("typed", pinned ? (recordAsText(record) ?? text) : text)}`;
}

interface Favoured {
  pinned: ReadonlySet<number>;
  /** Kept whole outside the budget. */
  kept: ReadonlySet<number>;
}

/** Oldest first. The newest get the budget. */
export function userWords(messages: readonly UserRecord[], { pinned, kept }: Favoured, budgetBytes: number): string[] {
  let room = budgetBytes;
  let openingsRoom = budgetBytes * OPENINGS_SHARE;
  const unlisted: number[] = [];
  const entries = messages.toReversed().flatMap((record) => {
    const entry = whole(record, pinned.has(record.id));
    if (kept.has(record.id)) return [entry];
    // One long paste must not push out the short rules that came before it.
    if (Buffer.byteLength(entry) <= room) {
      room -= Buffer.byteLength(entry);
      return [entry];
    }
    const shrunk = `Address ${record.id} begins: ${JSON.stringify(opening(record.input.text, OPENING_LENGTH))}`;
    openingsRoom -= Buffer.byteLength(shrunk);
    if (openingsRoom >= 0) return [shrunk];
    unlisted.unshift(record.id);
    return [];
  });
  const range = `${unlisted.length} more lie between addresses ${unlisted[0] ?? 0} and ${unlisted.at(-1) ?? 0}; search them with recall.`;
  return [...(unlisted.length > 0 ? [range] : []), ...entries.toReversed()];
}
