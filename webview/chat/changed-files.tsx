import type { JSX } from "preact";
import type { ChangedFile } from "../../src/presenter/chat-protocol.ts";
import { Icon, IconButton } from "../shared/controls.tsx";
import { CHANGE_ICONS, FileName } from "../shared/file-name.tsx";
import { posting } from "../shared/host.ts";

interface ChangedFilesProps {
  files: ChangedFile[];
  /** A click shows the file as it is now against its first version, and not just this change. */
  live?: boolean;
  /** Each file can be put back as it was before this record. */
  revertsSince?: number;
}

export function ChangedFiles({ files, live = false, revertsSince }: ChangedFilesProps): JSX.Element {
  return (
    <ul class="plain">
      {files.map(({ path, name, kind, before, after }) => (
        <li key={path} class="line">
          <button
            class="quiet grow"
            title={`${name}, ${kind}. Show the difference`}
            disabled={!before && !after}
            onClick={posting({ type: "showChange", path, before, after, live })}
          >
            <Icon name={CHANGE_ICONS[kind]} />
            <FileName name={name} />
          </button>
          {revertsSince !== undefined && (
            <IconButton
              icon="discard"
              label={`Revert ${name}`}
              onClick={posting({ type: "revert", path, since: revertsSince })}
            />
          )}
        </li>
      ))}
    </ul>
  );
}
