import type { JSX } from "preact";
import { visibly } from "../../src/util/format.ts";

export const CHANGE_ICONS = { created: "diff-added", changed: "diff-modified", deleted: "diff-removed" };

/** The folder comes last, so that it is what gives way in a narrow view. */
export function FileName({ name }: { name: string }): JSX.Element {
  const [, folder = "", own] = /^(?:(.*)\/)?(.+)$/s.exec(visibly(name)) ?? [];
  return (
    <span class="clip grow" title={visibly(name)}>
      {own} <small class="muted">{folder}</small>
    </span>
  );
}
