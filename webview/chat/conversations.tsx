// The open conversations, above the one that is shown. A tab lists only its own.
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Glance } from "../../src/presenter/glance.ts";
import { formatUsd, visibly } from "../../src/util/format.ts";
import { Icon, IconButton } from "../shared/controls.tsx";
import { posting, running } from "../shared/host.ts";
import { STATE_WORDS, StateIcon, StateWord } from "../shared/state-mark.tsx";
import { conversations, shown } from "./state.ts";

function Item({ glance }: { glance: Glance }): JSX.Element {
  const { id, title, state, spentUsd, temperature, isInWorktree, isUnseen } = glance;
  const { conversation, isTab } = shown.value;
  const cost = spentUsd === undefined ? undefined : formatUsd(spentUsd);
  const facts = [STATE_WORDS[state], isInWorktree && "in a worktree", cost, temperature && `cache ${temperature}`];
  const label = [visibly(title), ...facts].filter(Boolean).join(", ");
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (id === conversation || state === "needsYou") row.current?.scrollIntoView({ block: "nearest" });
  }, [id === conversation, state === "needsYou"]);
  return (
    <li ref={row} class={`line${isUnseen ? " unseen" : ""}`} aria-current={id === conversation}>
      <button class="quiet grow" title={label} aria-label={label} onClick={running("focus", id)}>
        <StateIcon state={state} />
        <span class="clip title">{visibly(title)}</span>
        {isInWorktree && <Icon name="worktree" />}
        <span class="grow" />
        {["needsYou", "failed", "stopped"].includes(state) && <StateWord state={state} />}
        <span class="line figures">
          {cost}
          <span class={`line is-${temperature ?? "unknown"}`}>
            <Icon name="flame" />
          </span>
        </span>
      </button>
      {!isTab && (
        <span class="line on-hover">
          <IconButton icon="link-external" label="Open in a tab" onClick={running("openInTab", id)} />
          <IconButton icon="close" label="Close" onClick={running("close", id)} />
        </span>
      )}
      <IconButton icon="ellipsis" label="More for this conversation" onClick={posting({ type: "menu" }, id)} />
    </li>
  );
}

export function Conversations(): JSX.Element {
  return (
    <nav aria-label="Open conversations">
      <ul class="plain conversations">
        {conversations.value.map((glance) => (
          <Item key={glance.id} glance={glance} />
        ))}
      </ul>
    </nav>
  );
}
