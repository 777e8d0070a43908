// What stays in sight above the composer: the todo list, changed files, background commands and queued messages.
import type { JSX } from "preact";
import type { Todo } from "../../src/log/content.ts";
import { counted } from "../../src/util/format.ts";
import type { ChatStatus } from "../../src/presenter/chat-protocol.ts";
import { Icon, IconButton } from "../shared/controls.tsx";
import { posting, running } from "../shared/host.ts";
import { ChangedFiles } from "./changed-files.tsx";

const TODO_ICONS = { pending: "circle-large", active: "arrow-circle-right", done: "pass" };

function Todos({ todos }: { todos: readonly Todo[] }): JSX.Element {
  const done = todos.filter(({ status }) => status === "done").length;
  const active = todos.find(({ status }) => status === "active");
  return (
    <details>
      <summary class="clip">
        Todo {done}/{todos.length}
        {active && <span class="muted"> · {active.text}</span>}
      </summary>
      <ul class="plain">
        {todos.map(({ text, status }, index) => (
          <li key={index} class={`line todo ${status}`} aria-label={`${text}, ${status}`}>
            <Icon name={TODO_ICONS[status]} />
            {text}
          </li>
        ))}
      </ul>
    </details>
  );
}

function WorktreeLine({ worktree: { name, isWay } }: { worktree: NonNullable<ChatStatus["worktree"]> }): JSX.Element {
  return (
    <div class="line">
      <Icon name="worktree" />
      <span class="clip grow" title={`Worktree ${name}`}>
        Worktree <span class="muted">{name}</span>
      </span>
      <button class="link" aria-label="Review all changes" onClick={running("review")}>
        Review
      </button>
      <button class="link" onClick={running(isWay ? "compareWays" : "applyWorktree")}>
        {isWay ? "Compare" : "Apply"}
      </button>
      <IconButton icon="trash" label="Remove the worktree" onClick={running("removeWorktree")} />
    </div>
  );
}

export function Trays({ status: { todos, changes, jobs, queue, worktree } }: { status: ChatStatus }): JSX.Element {
  return (
    <div class="trays">
      {todos.length > 0 && <Todos todos={todos} />}
      {changes.count > 0 && (
        <div class="with-action">
          <details>
            <summary>{counted(changes.count, "file")} changed</summary>
            <ChangedFiles files={changes.files} live revertsSince={0} />
            {changes.count > changes.files.length && <p class="muted">The last {changes.files.length} are listed.</p>}
          </details>
          {!worktree && (
            <button class="link" aria-label="Review all changes" onClick={running("review")}>
              Review
            </button>
          )}
        </div>
      )}
      {worktree && <WorktreeLine worktree={worktree} />}
      {jobs.map(({ id, command }) => (
        <div key={id} class="line">
          <Icon name="terminal" />
          <span class="clip grow" title={command}>
            Running: {command}
          </span>
          <IconButton
            icon="output"
            label={`Open the output of ${command}`}
            onClick={posting({ type: "openJob", job: id })}
          />
          <IconButton icon="debug-stop" label={`Stop ${command}`} onClick={posting({ type: "stopJob", job: id })} />
        </div>
      ))}
      {queue.map(({ id, text }) => (
        <div key={id} class="line queued">
          <Icon name="history" />
          <span class="clip grow" title={text}>
            Queued: {text}
          </span>
          <IconButton icon="discard" label="Take back" onClick={posting({ type: "takeBack", queued: id })} />
        </div>
      ))}
    </div>
  );
}
