import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { Row, UserRow } from "../../../src/presenter/chat-protocol.ts";
import { Icon, IconButton } from "../../shared/controls.tsx";
import { post, posting } from "../../shared/host.ts";
import { jumpToLatest, status } from "../state.ts";
import { Images } from "./images.tsx";

function Editing({ row, onDone }: { row: Row<UserRow>; onDone: () => void }): JSX.Element {
  const text = useSignal(row.text);
  const resend = (): void => {
    post({ type: "resend", message: row.record, text: text.value });
    jumpToLatest();
    onDone();
  };
  return (
    <div class="card">
      <textarea
        aria-label="Edited message"
        ref={(area) => area?.focus()}
        value={text}
        onInput={({ currentTarget }) => (text.value = currentTarget.value)}
      />
      <div class="buttons">
        <button class="primary" onClick={resend}>
          Resend
        </button>
        <button onClick={onDone}>Cancel</button>
      </div>
    </div>
  );
}

export function UserMessage({ row }: { row: Row<UserRow> }): JSX.Element {
  const editing = useSignal(false);
  const { record: message, text, cut, attachments, images, pinned, rewound } = row;
  if (editing.value) return <Editing row={row} onDone={() => (editing.value = false)} />;
  return (
    <div class="card" role="group" aria-label="You">
      <p class="typed">{text}</p>
      {cut && (
        <button class="link" onClick={posting({ type: "openRecord", record: message })}>
          Open the whole message
        </button>
      )}
      {attachments.length + images.length + Number(pinned) > 0 && (
        <div class="chips">
          {pinned && (
            <span class="chip">
              <Icon name="pinned" />
              Pinned
            </span>
          )}
          {attachments.map((label) => (
            <span key={label} class="chip" title={label}>
              <Icon name="attach" />
              <span class="clip">{label}</span>
            </span>
          ))}
          <Images hashes={images} />
        </div>
      )}
      {!rewound && !status.value?.readOnly && (
        <div class="hover-actions">
          <IconButton
            icon={pinned ? "pinned" : "pin"}
            label="Pin: keep it whole through every compaction"
            pressed={pinned}
            onClick={posting({ type: "pin", message, pinned: !pinned })}
          />
          {!cut && <IconButton icon="edit" label="Edit and resend" onClick={() => (editing.value = true)} />}
          <IconButton
            icon="repo-forked"
            label="Try it several ways from here"
            onClick={posting({ type: "openWaysForm", before: message })}
          />
          <IconButton
            icon="discard"
            label="Rewind to here"
            onClick={() => {
              post({ type: "rewind", message });
              jumpToLatest();
            }}
          />
        </div>
      )}
    </div>
  );
}
