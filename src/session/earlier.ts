// The agent's memory: what was said in a workspace's other conversations. Tool results and attachments stay out, since
// the user may have let only that conversation see them.
import { textIn } from "../log/content.ts";
import { homeFolderIn } from "../log/home-folder.ts";
import type { LogRecord } from "../log/records.ts";
import { Store } from "../log/store.ts";
import { withoutRewound } from "../log/timeline.ts";
import type { EarlierConversations, Entry } from "../tools/built-in/recall.ts";
import { opening } from "../util/text.ts";
import type { Workspace } from "../workspace/workspace.ts";

const ID_LENGTH = 8;
const TITLE_LENGTH = 40;

function saidIn(record: LogRecord): string | undefined {
  if (record.type === "user") return record.input.text;
  if (record.type === "assistant") return textIn(record.blocks);
  return record.type === "summary" ? record.text : undefined;
}

/** A subagent's id begins with its parent's. */
export const earlierConversations = ({ storage, homeFolder }: Workspace, ownId: string): EarlierConversations =>
  async function* (wanted = "") {
    const store = new Store(storage);
    for (const { id, title, updatedAt } of await store.list()) {
      if (ownId.startsWith(id) || !id.startsWith(wanted)) continue;
      const records = await store.recordsOf(id, ["setup", "user", "assistant", "summary", "rewind", "moved"]);
      // The headless entry keeps the conversations of all workspaces in one folder.
      if (homeFolderIn(records) !== homeFolder) continue;
      const said = withoutRewound(records).map((record): Entry => ({
        address: record.id,
        source: record.type,
        text: () => saidIn(record),
      }));
      const date = new Date(updatedAt).toISOString().slice(0, 10);
      yield { id: id.slice(0, ID_LENGTH), label: `${date}, ${opening(title, TITLE_LENGTH)}`, said };
    }
  };
