// What tracking a command costs, and rewinding it, through the built headless entry.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BUILT_ENTRY, HeadlessClient } from "../simulator/headless-client.ts";
import { Simulator, type Scripted } from "../simulator/server.ts";
import { inTurn, median, ms, peakMemory, printTable, thousands, timed } from "./report.ts";
import { NEEDLE, plantTree, TREE_SIZES } from "./tree.ts";

const STEPS = 7;
const FILES_PER_PACKAGE = 1000;
/** Only Linux has the kernel's events, so this takes the route of every other system. */
const WITHOUT_EVENTS = "--import=data:text/javascript,Object.defineProperty(process,'platform',{value:'darwin'})";

async function measure(files: number, flags: readonly string[]): Promise<string[]> {
  const home = mkdtempSync(join(tmpdir(), "simmer-"));
  plantTree(join(home, "project"), files);
  const replies: Scripted[] = [];
  const simulator = await new Simulator({ script: (): Scripted => replies.shift() ?? { text: "Done." } }).start();
  const [node = "", entry = ""] = BUILT_ENTRY;
  const client = new HeadlessClient({ home, url: simulator.url, command: [node, ...flags, entry] });
  /** The time of each command's step. */
  const turn = async (...commands: string[]): Promise<number[]> => {
    replies.push(...commands.map((command) => ({ calls: [{ name: "shell", input: { command } }] })));
    await client.say("Go on.");
    const requests = simulator.requests.slice(-commands.length - 1);
    return commands.map((_, index) => (requests[index + 1]?.receivedAt ?? NaN) - (requests[index]?.answeredAt ?? NaN));
  };
  const rewind = async (): Promise<number> => {
    const time = await timed(() => client.say("/rewind"));
    if (!existsSync(join(home, "project/packages/p0/src/m1"))) throw new Error("The rewind restored nothing.");
    return time;
  };
  try {
    await client.open();
    const [firstMs = NaN] = await turn("env true");
    const [openingMs = NaN, ...stepsMs] = await turn(...Array<string>(1 + STEPS).fill(`date >> ${NEEDLE.path}`));
    const oneMs = await rewind();
    const [, removeMs = NaN] = await turn("env true", "rm -r packages/p?");
    const manyMs = await rewind();
    const removed = thousands(Math.min(files, 10 * FILES_PER_PACKAGE));
    const times = [firstMs, openingMs, median(stepsMs), oneMs].map(ms);
    return [
      `${thousands(files)}${flags.length > 0 ? ", no events" : ""}`,
      ...times,
      `${removed}: ${ms(removeMs)}, ${ms(manyMs)}`,
      peakMemory(client.child.pid),
    ];
  } finally {
    await client.end();
    simulator.stop();
    rmSync(home, { recursive: true });
  }
}

export async function rewinds(): Promise<void> {
  const sizes = [100, ...TREE_SIZES];
  const rows = [
    ...(await inTurn(sizes, (files) => measure(files, []))),
    ...(await inTurn(TREE_SIZES, (files) => measure(files, [WITHOUT_EVENTS]))),
  ];
  const header = [
    "Files",
    "First command",
    "A turn's first",
    "Any other",
    "Rewind one file",
    "Remove many, rewind them",
    "Peak memory",
  ];
  printTable("Tracking and rewinding", header, rows);
}
