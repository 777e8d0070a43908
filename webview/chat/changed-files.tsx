import type { JSX } from "preact";
import type { ChangedFile } from "../../src/presenter/chat-protocol.ts";
import { Icon } from "../shared/controls.tsx";
import { post } from "../shared/host.ts";

const ICONS = { created: "diff-added", changed: "diff-modified", deleted: "diff-removed" };

/** With a record, a click shows what that call changed; without, all that the conversation has. */
export function ChangedFiles({ files, record }: { files: ChangedFile[]; record?: number }): JSX.Element {
  return (
    <ul class="plain">
      {files.map(({ path, name, kind }) => (
        <li key={path}>
          <button
            class="quiet"
            title={`${name}, ${kind}. Show the difference`}
            onClick={() => {
              post({ type: "showChange", path, record });
            }}
          >
            <Icon name={ICONS[kind]} />
            <span class="clip">{name}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}
