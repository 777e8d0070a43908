// Steps and mentions through the sidebar, in workspaces of growing size.
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "../scripts/editor/profile.ts";
import { messageBox, say } from "../scripts/editor/workbench.ts";
import { writeFiles } from "../simulator/rig.ts";
import { COMMANDS, inEditor, paintOf } from "./editor.ts";
import { Pacer } from "./pace.ts";
import { inTurn, ms, printTable, thousands, timed } from "./report.ts";
import { NEEDLE, plantTree, TREE_SIZES } from "./tree.ts";
import { buildWorkload, steady } from "./workload.ts";

async function largeWorkspace(files: number, seed: number): Promise<string[]> {
  const workload = buildWorkload(steady(1, 40), seed);
  const pacer = new Pacer(workload);
  const prepare = ({ root }: Profile): void => {
    writeFiles(root, workload.files);
    plantTree(root, files);
  };
  return inEditor(pacer.simulator, prepare, async (workbench) => {
    const chat = await workbench.openChat();
    const turn = async (prompt: string): Promise<void> => {
      await say(chat, prompt);
      while (!pacer.turnIsOver) await sleep(100);
      await chat.getByText("Working…").waitFor({ state: "hidden" });
    };
    const stepsMs = await inTurn(COMMANDS, (command) => pacer.msPerStep(turn, command));
    const mentionMs = await timed(async () => {
      await messageBox(chat).fill("@srcneedle");
      await paintOf(chat, "[role=option][aria-selected=true]");
    });
    if (!NEEDLE.path.endsWith(await chat.locator("#suggestion-0 span").nth(1).innerText()))
      throw new Error("The mention did not find the file.");
    return [thousands(files), ...stepsMs.map(ms), ms(mentionMs)];
  });
}

export async function workspaces(seed: number): Promise<void> {
  const rows = await inTurn([100, ...TREE_SIZES], (files) => largeWorkspace(files, seed));
  printTable(
    "Large workspaces in the editor",
    ["Files", "Step, a command that only reads", "Step, any other command", "First `@`"],
    rows,
  );
}
