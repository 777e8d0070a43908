// The message being written. The host has each change at once, and keeps it with its conversation.
import { signal } from "@preact/signals";
import type { Draft } from "../../../src/presenter/chat-protocol.ts";
import { isEmpty, joined, NO_DRAFT } from "../../../src/util/drafts.ts";
import { post } from "../../shared/host.ts";
import { jumpToLatest } from "../state.ts";

export const draft = signal<Draft>(NO_DRAFT);
export const draftError = signal<string | undefined>(undefined);
export const focusRequests = signal(0);

export function updateDraft(change: Partial<Draft>): void {
  draft.value = { ...draft.value, ...change };
  draftError.value = undefined;
  post({ type: "draft", change });
}

/** The draft before and after the host last added to it. */
let lastAddition: { before: Draft; after: Draft } | undefined;

export function openDraft(saved: Draft): void {
  [draft.value, draftError.value, lastAddition] = [saved, undefined, undefined];
}

/** With an error, it is a message that was not sent, and goes before what has been typed since. */
export function addToDraft(more: Draft, error?: string): void {
  const before = draft.value;
  updateDraft(error ? joined(more, before) : joined(before, more));
  draftError.value = error;
  lastAddition = { before, after: draft.value };
}

/** Undoing a rewind puts its message back in the chat, so it leaves the draft unless the user has changed it. */
export function dropReturned(texts: readonly string[]): void {
  const { before, after } = lastAddition ?? {};
  if (before && after === draft.value && texts.some((text) => text && after.text.endsWith(text))) updateDraft(before);
}

export function sendDraft(): void {
  if (isEmpty(draft.value)) return;
  post({ type: "send", draft: draft.value });
  updateDraft(NO_DRAFT);
  jumpToLatest();
}
