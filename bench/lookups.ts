// `recall`, `search` and `@` on large inputs: how long each takes, and how long it holds up everything else.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { Rig } from "../simulator/rig.ts";
import { prose } from "../simulator/samples.ts";
import type { ToolContext } from "../src/tools/tool.ts";
import { MEGABYTE } from "../src/util/limits.ts";
import { NameIndex } from "../src/workspace/name-index.ts";
import { inTurn, median, ms, printTable, thousands, timed } from "./report.ts";
import { NEEDLE, plantTree, TREE_SIZES } from "./tree.ts";

const RUNS = 5;
const RESULT_LENGTH = 8000;

async function row(name: string, find: () => Promise<string>, wanted: string): Promise<string[]> {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const times = await inTurn(Array.from({ length: RUNS }), async () => {
    // The monitor sees a blocked loop only between two of its ticks.
    await sleep(5);
    return timed(async () => {
      if (!(await find()).includes(wanted)) throw new Error(`${name} did not find ${wanted}.`);
    });
  });
  await sleep(5);
  delay.disable();
  return [name, ms(median(times)), ms(delay.max / 1e6)];
}

async function runTool(
  { conversation, services: { workspace, tools, ripgrep } }: Rig,
  name: string,
  input: object,
): Promise<string> {
  const context: Partial<ToolContext> = { conversation, workspace, ripgrep, signal: new AbortController().signal };
  return (await tools.find(name)?.run(input, context as ToolContext))?.text ?? "";
}

async function withRig(measure: (rig: Rig) => Promise<string[][]>): Promise<string[][]> {
  const rig = await new Rig({ script: (): { text: string } => ({ text: "Ready." }) }).start();
  try {
    await rig.say(NEEDLE.text);
    return await measure(rig);
  } finally {
    await rig.stop();
  }
}

const inLog = (megabytes: number): Promise<string[][]> =>
  withRig(async (rig) => {
    for (let index = 0; index < (megabytes * MEGABYTE) / RESULT_LENGTH; index++) {
      const text = prose(RESULT_LENGTH, index);
      rig.conversation.append({ type: "result", callId: `c${index}`, tool: "read", text, isError: false });
    }
    const reopen = async (): Promise<string> => {
      await rig.restart();
      return rig.conversation.state.choices.title ?? "";
    };
    const recall = (): Promise<string> => runTool(rig, "recall", { query: NEEDLE.text });
    return [
      await row(`Open a ${megabytes} MB log`, reopen, NEEDLE.text),
      await row(`\`recall\` in a ${megabytes} MB log`, recall, NEEDLE.text),
    ];
  });

const inTree = (files: number): Promise<string[][]> =>
  withRig(async (rig) => {
    plantTree(rig.root, files);
    const { workspace, ripgrep } = rig.services;
    const search = (): Promise<string> => runTool(rig, "search", { pattern: NEEDLE.text });
    const mention = async (): Promise<string> =>
      (await new NameIndex(ripgrep).find(workspace.paths, "srcneedle", 20)).join();
    return [
      await row(`\`search\` in ${thousands(files)} files`, search, NEEDLE.path),
      await row(`\`@\` in ${thousands(files)} files, listing included`, mention, NEEDLE.path),
    ];
  });

export async function lookups(): Promise<void> {
  const rows = [...(await inTurn([10, 100], inLog)), ...(await inTurn(TREE_SIZES, inTree))];
  printTable("Look-ups", ["What", `Median of ${RUNS}`, "Longest block of the host"], rows.flat());
}
