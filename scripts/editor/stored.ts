import { cpSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Conversation } from "../../src/log/conversation.ts";
import { serialise } from "../../src/log/log-file.ts";
import { digest } from "../../src/util/text.ts";
import type { Profile } from "./profile.ts";

export const storeFolderOf = ({ data, root }: Profile): string =>
  join(data, "User/globalStorage/simmer.simmer/workspaces", digest(pathToFileURL(root).pathname));

/** Puts a conversation into a profile's history, with its times moved so that it ended `agoMs` ago. */
export function storeIn(profile: Profile, { id, path, records }: Conversation, agoMs = 0): void {
  const folder = join(storeFolderOf(profile), id);
  cpSync(dirname(path), folder, { recursive: true, filter: (source) => !source.endsWith(".claims") });
  // `Date.now` may be a virtual clock's.
  const shiftMs = Math.round(performance.timeOrigin + performance.now()) - agoMs - (records.at(-1)?.at ?? 0);
  writeFileSync(
    join(folder, "log.jsonl"),
    records.map((record) => serialise({ ...record, at: record.at + shiftMs })).join(""),
  );
}
