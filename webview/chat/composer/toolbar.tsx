import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import type { ChatStatus } from "../../../src/presenter/chat-protocol.ts";
import { isEmpty } from "../../../src/util/drafts.ts";
import { Icon, IconButton } from "../../shared/controls.tsx";
import { post, running } from "../../shared/host.ts";
import { ModeSelect } from "../modes.tsx";
import { draft, sendDraft } from "./draft.ts";

export function Toolbar({ status }: { status: ChatStatus }): JSX.Element {
  const { mode, model, effort, activity, summarising } = status;
  const empty = useComputed(() => isEmpty(draft.value));
  return (
    <div class="toolbar line">
      <ModeSelect
        mode={mode}
        onChange={(chosen) => {
          post({ type: "mode", mode: chosen });
        }}
      />
      <button class="quiet" title="Choose the model" onClick={running("chooseModel")}>
        <span class="clip">{model || "Choose model"}</span>
      </button>
      {effort && (
        <button
          class="icon"
          title={`Effort: ${effort}`}
          aria-label={`Effort: ${effort}`}
          onClick={running("chooseEffort")}
        >
          <Icon name="lightbulb" />
          {effort !== "default" && effort}
        </button>
      )}
      <span class="grow" />
      {(activity ?? summarising) && <IconButton icon="debug-stop" label="Stop" onClick={running("stop")} />}
      <button
        class="icon send"
        title={activity ? "Queue (Enter)" : "Send (Enter)"}
        aria-label="Send"
        disabled={empty}
        onClick={sendDraft}
      >
        <Icon name="send" />
      </button>
    </div>
  );
}
