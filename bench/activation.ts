// Activation by the editor's own figure, which includes other extensions that load at the same moment.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { VSIX } from "../scripts/editor/profile.ts";
import type { Workbench } from "../scripts/editor/workbench.ts";
import { Simulator, type Scripted } from "../simulator/server.ts";
import { MEGABYTE } from "../src/util/limits.ts";
import { inEditor, SETTLE_MS } from "./editor.ts";
import { inTurn, median, ms, printTable } from "./report.ts";

const WINDOWS = 7;

async function readAndReload(workbench: Workbench): Promise<number> {
  await workbench.status.waitFor();
  await sleep(SETTLE_MS);
  await workbench.command("Developer: Show Running Extensions");
  const row = workbench.page.locator(".runtime-extensions-editor .monaco-list-row", { hasText: "Simmer" });
  const time = Number(/Activation: (\d+)ms/.exec(await row.innerText())?.[1]);
  await workbench.page.reload();
  return time;
}

export async function activation(): Promise<void> {
  const times = await inEditor(
    new Simulator({ script: (): Scripted => ({}) }),
    () => undefined,
    (workbench) => inTurn(Array.from({ length: WINDOWS }), () => readAndReload(workbench)),
  );
  printTable(
    "Activation and size",
    [`Activation, median of ${WINDOWS} windows`, "First start of a new profile", ".vsix"],
    [[ms(median(times)), ms(times[0] ?? NaN), `${(statSync(VSIX).size / MEGABYTE).toFixed(2)} MB`]],
  );
}
