import type { JSX, TargetedKeyboardEvent } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ChatStatus } from "../../../src/presenter/chat-protocol.ts";
import { Icon, IconButton } from "../../shared/controls.tsx";
import { post, runCommand, running } from "../../shared/host.ts";
import { draft, draftError, focusRequests, sendDraft, updateDraft } from "./draft.ts";
import { onDrop, onPaste } from "./pasting.ts";
import {
  activeSuggestion,
  askForSuggestions,
  closeSuggestions,
  onSuggestionKey,
  Suggestions,
  suggestions,
} from "./suggestions.tsx";
import { Toolbar } from "./toolbar.tsx";

function ColdNotice({ cold }: { cold: NonNullable<ChatStatus["cold"]> }): JSX.Element {
  return (
    <div class="cold" role="status">
      <p>{cold.text}</p>
      {cold.fullContext && (
        <label class="line">
          <input
            type="checkbox"
            checked={cold.keepsFullContext}
            onChange={({ currentTarget }) => {
              post({ type: "keepFullContext", isKept: currentTarget.checked });
            }}
          />
          Keep the full context: {cold.fullContext}
        </label>
      )}
    </div>
  );
}

function Chips(): JSX.Element {
  const { attachments, images } = draft.value;
  return (
    <div class="chips">
      {attachments.map(({ label }, index) => (
        <span key={index} class="chip" title={label}>
          <span class="clip">{label}</span>
          <IconButton
            icon="close"
            label={`Remove ${label}`}
            onClick={() => {
              updateDraft({ attachments: attachments.toSpliced(index, 1) });
            }}
          />
        </span>
      ))}
      {images.map((url, index) => (
        <span key={index} class="chip">
          <img class="thumbnail" alt={`Image ${index + 1}`} src={url} />
          <IconButton
            icon="close"
            label={`Remove image ${index + 1}`}
            onClick={() => {
              updateDraft({ images: images.toSpliced(index, 1) });
            }}
          />
        </span>
      ))}
    </div>
  );
}

export function Composer({ status }: { status: ChatStatus }): JSX.Element {
  const area = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (focusRequests.value > 0) area.current?.focus();
  }, [focusRequests.value]);

  const onKeyDown = (event: TargetedKeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.isComposing) return;
    if (onSuggestionKey(event.currentTarget, event.key)) event.preventDefault();
    else if (event.key === "Escape" && status.activity) runCommand("stop");
    else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      closeSuggestions();
      sendDraft();
    }
  };

  return (
    <>
      {status.cold && <ColdNotice cold={status.cold} />}
      {draftError.value && (
        <p class="refused" role="alert">
          {draftError}
        </p>
      )}
      <div
        class="composer"
        onDragOver={(event) => {
          event.preventDefault();
        }}
        onDrop={onDrop}
      >
        <Suggestions area={area.current} />
        <Chips />
        <textarea
          ref={area}
          aria-label="Message"
          aria-controls="suggestions"
          aria-activedescendant={suggestions.value.length > 0 ? `suggestion-${activeSuggestion.value}` : undefined}
          placeholder={
            status.activity && status.activity !== "rewind" ? "Steer it: sent at the next step" : "Ask, or give a task"
          }
          value={draft.value.text}
          onInput={({ currentTarget }) => {
            updateDraft({ text: currentTarget.value });
            askForSuggestions(currentTarget);
          }}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          onBlur={closeSuggestions}
        />
        <Toolbar status={status} />
      </div>
      {status.usage && (
        <div class="line">
          <button class="quiet usage" title="Show the cache panel" onClick={running("openCache")}>
            <Icon name="graph" />
            <span class="clip">{status.usage}</span>
          </button>
          <span class="grow" />
          <IconButton icon="repo-forked" label="Try it several ways" onClick={running("tryWays")} />
        </div>
      )}
    </>
  );
}
