// The card that names a rewind's files before it acts, and the row that says what it did.
import { useSignal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import type { RewindReportRow, RewindView, Row } from "../../src/presenter/chat-protocol.ts";
import type { FileGroup } from "../../src/presenter/rewind-card.ts";
import type { RewindChoice } from "../../src/session/rewind.ts";
import { counted, visibly } from "../../src/util/format.ts";
import type { LeftFile, OfferedFile } from "../../src/workspace/rewind/file-rewind.ts";
import { Icon } from "../shared/controls.tsx";
import { post, runCommand } from "../shared/host.ts";
import { FileName } from "../shared/file-name.tsx";
import { status } from "./state.ts";

/** A longer list is drawn only on request. */
const FIRST_FILES = 100;

function LeftFiles({ files }: { files: readonly LeftFile[] }): JSX.Element {
  return (
    <ul class="plain files">
      {files.map(({ name, why }) => (
        <li key={name}>
          {visibly(name)} <span class="muted">— {why}</span>
        </li>
      ))}
    </ul>
  );
}

function Group({
  group: { heading, doubt, files },
  chosen,
}: {
  group: FileGroup;
  chosen: Signal<ReadonlySet<string>>;
}): JSX.Element {
  const shown = useSignal(FIRST_FILES);
  const set = (those: readonly OfferedFile[], on: boolean): void => {
    const next = new Set(chosen.value);
    for (const { path } of those) next[on ? "add" : "delete"](path);
    chosen.value = next;
  };
  const count = files.filter(({ path }) => chosen.value.has(path)).length;
  return (
    <div role="group" aria-label={heading}>
      <label class="choice heading">
        <input
          type="checkbox"
          checked={count === files.length}
          indeterminate={count > 0 && count < files.length}
          onChange={({ currentTarget }) => {
            set(files, currentTarget.checked);
          }}
        />
        <span>{visibly(heading)}</span>
      </label>
      {doubt && <p class="muted doubt">{doubt}</p>}
      <div class="files">
        {files.slice(0, shown.value).map((file) => (
          <label key={file.path} class="choice">
            <input
              type="checkbox"
              checked={chosen.value.has(file.path)}
              onChange={({ currentTarget }) => {
                set([file], currentTarget.checked);
              }}
            />
            <FileName name={file.name} />
            <span class={`action ${file.action}`}>{file.action}</span>
          </label>
        ))}
        {files.length > shown.value && (
          <button class="link" onClick={() => (shown.value = files.length)}>
            Show all {files.length}
          </button>
        )}
      </div>
    </div>
  );
}

export function RewindQuestion({
  question: { id, title, purpose, groups, left, stops },
}: {
  question: RewindView;
}): JSX.Element {
  const chosen = useSignal<ReadonlySet<string>>(
    new Set(groups.flatMap(({ doubt, files }) => (doubt ? [] : files.map(({ path }) => path)))),
  );
  const answer = (choice: RewindChoice | undefined) => (): void => {
    post({ type: "answerRewind", question: id, choice: choice && { ...choice, paths: [...choice.paths] } });
  };
  const paths = [...chosen.value];
  const verb = purpose === "undo" ? "Undo" : "Rewind";
  return (
    <div class="card question rewind" role="group" aria-label={title}>
      <div class="line">
        <Icon name="discard" />
        <strong class="grow" role="alert">
          {title}
        </strong>
      </div>
      {groups.map((group, index) => (
        <Group key={index} group={group} chosen={chosen} />
      ))}
      {left.length > 0 && (
        <div>
          <p class="heading">Not taken back</p>
          <LeftFiles files={left} />
        </div>
      )}
      {stops.map((command) => (
        <p key={command} class="muted">
          This also stops “{visibly(command)}”.
        </p>
      ))}
      <div class="buttons">
        <button class="primary" onClick={answer({ conversation: true, paths })}>
          {paths.length > 0 ? `${verb} with ${counted(paths.length, "file")}` : `${verb} the conversation only`}
        </button>
        <button onClick={answer(undefined)}>Cancel</button>
      </div>
      {paths.length > 0 && (
        <div class="buttons alternatives">
          <button class="link" onClick={answer({ conversation: true, paths: [] })}>
            Conversation only
          </button>
          {purpose !== "resend" && (
            <button class="link" onClick={answer({ conversation: false, paths })}>
              Files only
            </button>
          )}
        </div>
      )}
    </div>
  );
}

export function RewindReport({
  row: { level, text, restored, deleted, left, unlisted, record },
}: {
  row: Row<RewindReportRow>;
}): JSX.Element {
  const undo = (): void => {
    runCommand("undoRewind");
  };
  return (
    <>
      <p class={level}>
        <Icon name={level} />
        <span class="grow">{text}</span>
        {status.value?.undoableRewind === record && !status.value.readOnly && (
          <button class="link" aria-label="Undo the rewind" onClick={undo}>
            Undo
          </button>
        )}
      </p>
      {restored.length + deleted.length + left.length > 0 && (
        <div class="inset">
          {restored.length > 0 && (
            <p class="muted">
              <strong>Restored:</strong> {restored.map(visibly).join(", ")}
            </p>
          )}
          {deleted.length > 0 && (
            <p class="muted">
              <strong>Deleted:</strong> {deleted.map(visibly).join(", ")}
            </p>
          )}
          {left.length > 0 && <strong class="muted">Not taken back:</strong>}
          <LeftFiles files={left} />
          {unlisted > 0 && <p class="muted">and {unlisted} more</p>}
        </div>
      )}
    </>
  );
}
