// What the view that compares ways is told.
import { join } from "node:path";
import { kindOfChange, type ChangeKind } from "../log/changes.ts";
import { textIn } from "../log/content.ts";
import type { ConversationView } from "../log/conversation.ts";
import type { RecordOf } from "../log/records.ts";
import { remembered } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import { isText } from "../workspace/text-files.ts";
import type { Entry, PendingChange } from "../workspace/worktree/baseline.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import { glanceOf, type Glance } from "./glance.ts";
import { patchOf, type Patch } from "./patch.ts";
import type { Presenter } from "./presenter.ts";

const LISTED_FILES = 30;
const PATCH_LINES = 60;
const MAX_PATCHED_BYTES = 500_000;

export type Ways = RecordOf<"tried">["ways"];

export interface WayFile {
  name: string;
  kind: ChangeKind;
  /** Undefined: it is large, or not text. */
  patch: Patch | undefined;
}

export interface WayFiles {
  files: WayFile[];
  count: number;
  /** Why they cannot be listed. */
  problem?: string;
}

export interface WayView {
  id: string;
  instruction: string;
  /** Undefined: its conversation is closed or deleted. */
  glance?: Glance;
  changes?: WayFiles;
  reply?: string;
}

export interface ComparisonMessage {
  ways: WayView[];
}

/** The ways that a conversation is one of. */
export const waysAround = ({ id, records }: ConversationView): Ways | undefined =>
  records.filter((record) => record.type === "tried").findLast(({ ways }) => ways.some((way) => way.id === id))?.ways;

/** Only the latest listing's, since each step lists a way again and changes few of its files. */
const knownPatches = remembered<Worktree, Map<string, Patch | undefined>>(() => new Map());

async function patchIn(worktree: Worktree, { before, after }: PendingChange): Promise<Patch | undefined> {
  const bytesOf = (entry: Entry | undefined): Promise<Buffer | undefined> =>
    entry ? worktree.contentOf(entry).catch(() => undefined) : Promise.resolve(Buffer.alloc(0));
  const sides = await Promise.all([bytesOf(before), bytesOf(after)]);
  const isPatchable = sides.every((bytes) => bytes && bytes.length <= MAX_PATCHED_BYTES && isText(bytes));
  return isPatchable ? patchOf(String(sides[0]), String(sides[1]), PATCH_LINES) : undefined;
}

async function filesOf(worktree: Worktree, nameOf: (path: string) => string): Promise<WayFiles> {
  const [changes, known] = [await worktree.changes(), knownPatches(worktree)];
  const earlier = new Map(known);
  known.clear();
  const files: WayFile[] = [];
  for (const change of changes.slice(0, LISTED_FILES)) {
    const key = [change.before?.id, change.after?.id].join();
    known.set(key, earlier.has(key) ? earlier.get(key) : await patchIn(worktree, change));
    const name = nameOf(join(worktree.site.folder, change.name));
    files.push({ name, kind: kindOfChange(change), patch: known.get(key) });
  }
  return { files, count: changes.length };
}

export async function wayViewOf(way: Ways[number], presenter: Presenter | undefined): Promise<WayView> {
  if (!presenter) return way;
  const { worktree, paths } = presenter.services.workspace;
  const changes = await (worktree &&
    filesOf(worktree, (path) => paths.nameOf(path)).catch((error: unknown) => ({
      files: [],
      count: 0,
      problem: messageOf(error),
    })));
  const { state, inheritedThrough } = presenter.session.log;
  const reply = state.live
    .flatMap((record) => (record.type === "assistant" && record.id > inheritedThrough ? textIn(record.blocks) : []))
    .findLast(Boolean);
  return { ...way, glance: glanceOf(presenter, false), changes, reply };
}
