// The ways of one try, side by side.
import { signal } from "@preact/signals";
import { render, type JSX } from "preact";
import type { ComparisonMessage, WayFile, WayFiles, WayView } from "../../src/presenter/comparison.ts";
import { counted, formatUsd } from "../../src/util/format.ts";
import { Icon } from "../shared/controls.tsx";
import { CHANGE_ICONS, FileName } from "../shared/file-name.tsx";
import { listen, posting, running, setState } from "../shared/host.ts";
import { Markdown } from "../shared/markdown.tsx";
import { PatchCounts, PatchLines } from "../shared/patch.tsx";
import { StateIcon, StateWord } from "../shared/state-mark.tsx";
import "./compare.css";

/** Up to this many files show their diffs at once. */
const UNFOLDED_FILES = 3;

const ways = signal<WayView[]>([]);

function File({ file: { name, kind, patch }, isUnfolded }: { file: WayFile; isUnfolded: boolean }): JSX.Element {
  return (
    <details open={isUnfolded}>
      <summary class="line">
        <Icon name={CHANGE_ICONS[kind]} />
        <FileName name={name} />
        {patch && <PatchCounts patch={patch} />}
      </summary>
      {patch ? <PatchLines patch={patch} /> : <p class="muted">It is large, or not text.</p>}
    </details>
  );
}

function Files({ id, changes: { files, count, problem } }: { id: string; changes: WayFiles }): JSX.Element {
  if (problem) return <p role="alert">{problem}</p>;
  return (
    <>
      <h3 class="line">
        <span class="grow">{count === 0 ? "No file" : counted(count, "file")} changed</span>
        {count > 0 && (
          <button class="link" onClick={running("review", id)}>
            Review
          </button>
        )}
      </h3>
      {files.map((file) => (
        <File key={file.name} file={file} isUnfolded={count <= UNFOLDED_FILES} />
      ))}
      {count > files.length && <p class="muted">and {count - files.length} more</p>}
    </>
  );
}

function Way({
  way: { id, instruction, glance, changes, reply },
  number,
}: {
  way: WayView;
  number: number;
}): JSX.Element {
  const isAtWork = glance?.state === "working" || glance?.state === "needsYou";
  return (
    <section class="way" aria-label={`Way ${number}`}>
      <div class="line">
        <h2 class="grow">Way {number}</h2>
        {glance ? (
          <>
            <StateIcon state={glance.state} />
            <StateWord state={glance.state} />
            {glance.spentUsd !== undefined && <strong class="cost">{formatUsd(glance.spentUsd)}</strong>}
          </>
        ) : (
          <span class="muted">closed</span>
        )}
      </div>
      <p class="instruction">{instruction}</p>
      <div class="buttons">
        {glance?.isInWorktree && (
          <button class={isAtWork ? "" : "primary"} disabled={isAtWork} onClick={posting({ type: "keepWay" }, id)}>
            Keep this one
          </button>
        )}
        <button
          class={glance?.state === "needsYou" ? "primary" : ""}
          onClick={posting({ type: "openConversation", id })}
        >
          {glance?.state === "needsYou" ? "Answer" : "Open"}
        </button>
      </div>
      <div>
        {reply && <h3>{glance?.state === "done" ? "Final reply" : "Latest reply"}</h3>}
        {reply && <Markdown text={reply} conversation={id} />}
      </div>
      <div>
        {changes && <Files id={id} changes={changes} />}
        {glance && !changes && <p class="muted">Its worktree has been removed.</p>}
      </div>
    </section>
  );
}

const Comparison = (): JSX.Element => (
  <main>
    {ways.value.map((way, index) => (
      <Way key={way.id} way={way} number={index + 1} />
    ))}
  </main>
);

render(<Comparison />, document.body);
listen((message: ComparisonMessage) => {
  ways.value = message.ways;
  // Any of its ways leads back to this comparison after a reload.
  setState({ conversation: message.ways.find(({ glance }) => glance)?.id });
  document.body.dataset.ready = "";
});
