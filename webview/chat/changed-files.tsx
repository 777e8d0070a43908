import type { JSX } from "preact";
import type { ChangedFile } from "../../src/presenter/chat-protocol.ts";
import { visibly } from "../../src/util/format.ts";
import { Icon } from "../shared/controls.tsx";
import { post } from "../shared/host.ts";

const ICONS = { created: "diff-added", changed: "diff-modified", deleted: "diff-removed" };

/** The folder comes last, so that it is what gives way in a narrow view. */
export function FileName({ name }: { name: string }): JSX.Element {
  const [, folder = "", own] = /^(?:(.*)\/)?(.+)$/s.exec(visibly(name)) ?? [];
  return (
    <span class="clip grow" title={visibly(name)}>
      {own} <small class="muted">{folder}</small>
    </span>
  );
}

/** A click shows the change, or with `live`, the file as it is now against its first version. */
export function ChangedFiles({ files, live = false }: { files: ChangedFile[]; live?: boolean }): JSX.Element {
  return (
    <ul class="plain">
      {files.map(({ path, name, kind, before, after }) => (
        <li key={path}>
          <button
            class="quiet"
            title={`${name}, ${kind}. Show the difference`}
            disabled={!before && !after}
            onClick={() => {
              post({ type: "showChange", path, before, after, live });
            }}
          >
            <Icon name={ICONS[kind]} />
            <FileName name={name} />
          </button>
        </li>
      ))}
    </ul>
  );
}
