// "Try it several ways": its form, and the row that it leaves.
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Mode } from "../../src/log/content.ts";
import type { ChatStatus, Row, WaysRow } from "../../src/presenter/chat-protocol.ts";
import { WAY_COUNT } from "../../src/util/limits.ts";
import { Icon } from "../shared/controls.tsx";
import { post, posting } from "../shared/host.ts";
import { draft } from "./composer/draft.ts";
import { ModeSelect } from "./modes.tsx";
import { jumpToLatest, shown } from "./state.ts";

interface Filled {
  instructions: string[];
  mode: Mode;
}

/** By conversation and message, so that looking at another conversation loses nothing. */
const filledIn = signal<Record<string, Filled | undefined>>({});

export function WaysForm({ form, mode }: { form: NonNullable<ChatStatus["ways"]>; mode: Mode }): JSX.Element {
  const key = `${shown.value.conversation} ${form.before ?? ""}`;
  const fresh = useMemo(() => ({ instructions: [form.text, "", ""], mode }), [key]);
  const filled = filledIn.value[key] ?? fresh;
  const change = (part: Partial<Filled>): void => {
    filledIn.value = { ...filledIn.value, [key]: { ...filled, ...part } };
  };
  const given = filled.instructions.filter((text) => text.trim());
  const hasAttachments = form.before === undefined && draft.value.attachments.length + draft.value.images.length > 0;
  const card = useRef<HTMLFormElement>(null);
  useEffect(() => {
    jumpToLatest();
    card.current?.querySelector("textarea")?.focus();
    return (): void => {
      const isClosed = key.startsWith(shown.peek().conversation);
      if (isClosed) filledIn.value = { ...filledIn.value, [key]: undefined };
    };
  }, [key]);
  const start = (event: Event): void => {
    event.preventDefault();
    post({ type: "startWays", instructions: given, mode: filled.mode });
  };
  return (
    <form ref={card} class="card question" aria-label="Try it several ways" onSubmit={start}>
      <div class="line">
        <Icon name="repo-forked" />
        <strong>Try it several ways</strong>
      </div>
      <p class="muted">
        Each way {form.before === undefined ? "goes on from here" : "takes the place of that message"}, in its own copy
        of your files. You keep one.{hasAttachments && " What is attached to your draft goes to each."}
      </p>
      {filled.instructions.map((text, index) => (
        <textarea
          key={index}
          aria-label={`Way ${index + 1}`}
          placeholder={index < WAY_COUNT.least ? `Way ${index + 1}: what to do` : `Way ${index + 1}, if you like`}
          value={text}
          onInput={({ currentTarget }) => {
            change({ instructions: filled.instructions.with(index, currentTarget.value) });
          }}
        />
      ))}
      <p>{form.prices[Math.max(0, given.length - WAY_COUNT.least)]}</p>
      <div class="buttons">
        <button type="submit" class="primary" disabled={given.length < WAY_COUNT.least || form.isStarting}>
          {form.isStarting ? "Copying files…" : "Start"}
        </button>
        <button type="button" disabled={form.isStarting} onClick={posting({ type: "closeWaysForm" })}>
          Cancel
        </button>
        <span class="grow" />
        <ModeSelect
          label="Mode of the ways"
          mode={filled.mode}
          onChange={(chosen) => {
            change({ mode: chosen });
          }}
        />
      </div>
    </form>
  );
}

export function TriedWays({ row: { instructions, record } }: { row: Row<WaysRow> }): JSX.Element {
  return (
    <p class="line muted" title={instructions.map((text, index) => `${index + 1}. ${text}`).join("\n")}>
      <Icon name="repo-forked" />
      <span class="grow">Tried {instructions.length} ways</span>
      <button class="link" onClick={posting({ type: "compare", record })}>
        Compare
      </button>
    </p>
  );
}
