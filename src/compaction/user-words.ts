// What the user typed comes from the log each time, so no number of compactions wears it down.
import { recordAsText } from "../log/as-text.ts";
import type { NewRecord, RecordOf } from "../log/records.ts";
import type { State } from "../log/state.ts";
import { enclose, opening } from "../util/text.ts";

const OPENING_LENGTH = 100;
/** Openings get this share of the budget on top; past it, only a range of addresses is left. */
const OPENINGS_SHARE = 0.25;

type UserRecord = RecordOf<"user">;

const pinnedText = (record: UserRecord): string => enclose("typed", recordAsText(record) ?? "");

function whole(record: UserRecord, { pinned: pins, skill }: Favoured): string {
  const { text, attachments, images } = record.input;
  const pinned = pins.has(record.id);
  const skills = record.id === skill ? attachments.filter(({ origin }) => origin === "skill") : [];
  const extras = [...attachments.map(({ label }) => label), ...images.map(() => "an image")];
  const label = `Address ${record.id}${pinned ? ", pinned" : ""}${extras.length > 0 ? `, with ${extras.join(", ")}` : ""}:`;
  if (pinned) return `${label}\n${pinnedText(record)}`;
  return [label, enclose("typed", text), ...skills.map((one) => enclose("attached", `${one.label}\n${one.text}`))].join(
    "\n",
  );
}

/** Messages that are kept whole, outside the budget. */
interface Favoured {
  pinned: ReadonlySet<number>;
  open: number | undefined;
  skill: number | undefined;
}

/** Oldest first. The newest get the budget. */
export function userWords(messages: readonly UserRecord[], favoured: Favoured, budgetBytes: number): string[] {
  let room = budgetBytes;
  let openingsRoom = budgetBytes * OPENINGS_SHARE;
  const unlisted: number[] = [];
  const entries = messages.toReversed().flatMap((record) => {
    const entry = whole(record, favoured);
    if (favoured.pinned.has(record.id) || record.id === favoured.open || record.id === favoured.skill) return [entry];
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

/** The prompt's messages that hold what the user has pinned. */
export function pinnedMessages({ choices, work, compactions }: State): Set<number> {
  const carriers = [...choices.pinned].flatMap((id) => [id, work.restatements.get(id) ?? id]);
  const checkpoint = compactions.checkpoints.at(-1);
  return new Set([...carriers, ...(checkpoint?.images && choices.pinned.size > 0 ? [checkpoint.through] : [])]);
}

/** Notes that bring back each message that was pinned only after it had lost some of itself. */
export function restatements({ choices, work, projection }: State): NewRecord<"note">[] {
  const said = projection.messages.filter((message) => message.role === "user");
  const isWhole = (record: UserRecord): boolean => {
    const own = said.find(({ id, source }) => id === record.id && source === "user");
    const carrier =
      own ?? said.find(({ source, texts }) => source === "checkpoint" && texts.join().includes(pinnedText(record)));
    const { images } = record.input;
    const hasImages =
      choices.head?.acceptsImages === false ||
      images.every((image) => carrier?.images.some(({ hash }) => hash === image.hash));
    return carrier !== undefined && hasImages;
  };
  return work.userMessages
    .filter((record) => choices.pinned.has(record.id) && !isWhole(record))
    .filter((record) => !said.some(({ id }) => id === work.restatements.get(record.id)))
    .map((record) => ({
      type: "note",
      text: `The user pinned the message at address ${record.id}. It is history, and reads in full:\n${pinnedText(record)}`,
      restates: record.id,
      images: record.input.images,
    }));
}
