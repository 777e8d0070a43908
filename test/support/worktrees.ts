import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../simulator/rig.ts";
import { Sessions } from "../../src/session/sessions.ts";
import { commitAll } from "./git.ts";
import { afterTest } from "./hooks.ts";
import { scene } from "./scene.ts";

/** A scene in a git repository, with a registry for more sessions. */
export async function inRepository(files, options = {}) {
  const s = await scene({ files, ...options });
  commitAll(s.root);
  const sessions = new Sessions(s.store.folder, join(s.folder, "worktrees"));
  afterTest(() => sessions.closeAll());
  return Object.assign(s, { sessions });
}

/** A session, with ways to reach its files. */
export function inWorktree(session) {
  const { paths, worktree } = session.services.workspace;
  return {
    session,
    worktree,
    root: paths.cwd,
    file: (name) => readFileSync(join(paths.cwd, name), "utf8"),
    write: (files) => writeFiles(paths.cwd, files),
    pending: async () => (await worktree.changes()).map(({ name }) => name),
    async apply(choice = undefined) {
      await session.applyWorktree(async () => choice);
      return session.log.records.findLast(({ type }) => type === "applied");
    },
  };
}

export const newWorktree = async (s) => inWorktree(await s.sessions.createInWorktree(s.seat));
