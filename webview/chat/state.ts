// The page holds a window of the transcript's rows, and asks for more as the user scrolls.
import { batch, signal } from "@preact/signals";
import type { ChatStatus, Page, Row, TranscriptChanges } from "../../src/presenter/chat-protocol.ts";
import type { Glance } from "../../src/presenter/glance.ts";
import { isWithinRanges } from "../../src/util/collections.ts";
import { post } from "../shared/host.ts";

export const PAGE_ROWS = 30;
/** While the view follows the newest row, older ones than these leave the page. */
const KEPT_ROWS = 120;

export const shown = signal({ conversation: "", isTab: false });
export const conversations = signal<Glance[]>([]);
export const status = signal<ChatStatus | undefined>(undefined);
export const imageFolder = signal("");
export const rows = signal<Row[]>([]);
export const totalRows = signal(0);
export const streamedThinking = signal("");
export const streamedText = signal("");
/** A new object each time, so that the same row can be revealed twice. */
export const revealed = signal<{ index: number } | undefined>(undefined);
/** The view stays at the end as it grows, until the user scrolls away. */
export const following = signal(true);

export const windowEnd = (): number => (rows.value.at(-1)?.index ?? -1) + 1;

export function requestPage(start: number): void {
  post({ type: "page", start, end: start + PAGE_ROWS });
}

export function jumpToLatest(): void {
  // Open-ended, since rows may be added before the host answers.
  if (windowEnd() < totalRows.value) post({ type: "page", start: totalRows.value - PAGE_ROWS });
  following.value = true;
}

export function openPage(page: Page, index?: number): void {
  batch(() => {
    rows.value = page.rows;
    totalRows.value = page.total;
    following.value = index === undefined;
    revealed.value = index === undefined ? undefined : { index };
  });
}

export function extendWindow(page: Page): void {
  const [start, end] = [rows.value[0]?.index ?? 0, windowEnd()];
  const [first = 0, last = 0] = [page.rows[0]?.index, page.rows.at(-1)?.index];
  if (first > end || last < start - 1) {
    openPage(page);
    return;
  }
  batch(() => {
    rows.value = [
      ...page.rows.filter(({ index }) => index < start),
      ...rows.value,
      ...page.rows.filter(({ index }) => index >= end),
    ];
    totalRows.value = page.total;
  });
}

/** The texts of the user's messages that these changes bring back from a rewind. */
export const messagesBroughtBack = ({ rewound }: TranscriptChanges): string[] =>
  rows.value.flatMap((row) =>
    rewound && row.kind === "user" && row.rewound && !isWithinRanges(row.record, rewound) ? [row.text] : [],
  );

export function applyChanges({ rows: changed, total, stream, rewound }: TranscriptChanges): void {
  const start = rows.value[0]?.index ?? 0;
  const next = rows.value.map((row) => (rewound ? { ...row, rewound: isWithinRanges(row.record, rewound) } : row));
  for (const row of changed) if (row.index >= start && row.index <= start + next.length) next[row.index - start] = row;
  batch(() => {
    if (changed.length > 0 || rewound) rows.value = following.value ? next.slice(-KEPT_ROWS) : next;
    totalRows.value = total;
    streamedThinking.value = (stream.restart ? "" : streamedThinking.value) + stream.thinking;
    streamedText.value = (stream.restart ? "" : streamedText.value) + stream.text;
  });
}
