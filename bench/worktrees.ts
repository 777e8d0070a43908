// Making and applying worktrees through the sidebar, in repositories of growing size.
import type { Profile } from "../scripts/editor/profile.ts";
import { say } from "../scripts/editor/workbench.ts";
import { Simulator, type Scripted } from "../simulator/server.ts";
import { inEditor } from "./editor.ts";
import { HostProbe } from "./host-probe.ts";
import { inTurn, ms, printTable, thousands, timed } from "./report.ts";
import { plantTree, TREE_SIZES } from "./tree.ts";

const CHANGED_FILES = 20;
const PATIENCE = { timeout: 300_000 };

const WRITING: Scripted = {
  calls: Array.from({ length: CHANGED_FILES }, (_, n) => ({
    name: "write",
    input: { path: `new/${n}.txt`, content: "new" },
  })),
};

async function measure(files: number): Promise<string[]> {
  const replies = [WRITING];
  const simulator = new Simulator({ script: (): Scripted => replies.shift() ?? { text: "All written." } });
  const probe = new HostProbe();
  const prepare = (profile: Profile): void => {
    probe.install(profile);
    plantTree(profile.root, files);
  };
  return inEditor(simulator, prepare, async (workbench) => {
    const chat = await workbench.openChat();
    const apply = chat.getByRole("button", { name: "Apply", exact: true });
    const times: number[] = [];
    const blockMs = await probe.longestBlock(workbench, async () => {
      await workbench.command("Simmer: New conversation in a worktree");
      times.push(await timed(() => apply.waitFor(PATIENCE)));
      await chat.getByLabel("Mode").selectOption("acceptEdits");
      await say(chat, "Write them.");
      await chat.getByRole("button", { name: /^Write them\., done/ }).waitFor();
      await apply.click();
      times.push(await timed(() => chat.getByText(`Applied ${CHANGED_FILES} files`).waitFor(PATIENCE)));
      await workbench.command("Simmer: Try it several ways");
      for (const number of [1, 2, 3]) await chat.getByLabel(`Way ${number}`).fill("Go on.");
      await chat.getByRole("button", { name: "Start" }).click();
      times.push(await timed(() => chat.getByText("Tried 3 ways").waitFor(PATIENCE)));
    });
    return [thousands(files), ...times.map(ms), ms(blockMs)];
  });
}

export async function worktrees(): Promise<void> {
  const header = [
    "Files",
    "New worktree",
    `Apply ${CHANGED_FILES} files`,
    "Start three ways",
    "Longest block of the host",
  ];
  printTable("Worktrees in the editor", header, await inTurn([100, ...TREE_SIZES], measure));
}
