// The built headless entry: its own time per step, and its memory.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HeadlessClient } from "../simulator/headless-client.ts";
import { writeFiles } from "../simulator/rig.ts";
import { Pacer } from "./pace.ts";
import { inTurn, ms, peakMemory, printTable, thousands, timed } from "./report.ts";
import { buildWorkload, steady } from "./workload.ts";

const STEPS_PER_TURN = 70;

async function measure(turns: number, seed: number): Promise<string[]> {
  const workload = buildWorkload(steady(turns, STEPS_PER_TURN), seed);
  const home = mkdtempSync(join(tmpdir(), "simmer-"));
  writeFiles(join(home, "project"), workload.files);
  const pacer = new Pacer(workload);
  const { url } = await pacer.simulator.start();
  let client = new HeadlessClient({ home, url });
  try {
    const startMs = await timed(() => client.open());
    const stepMs = await pacer.msPerStep((prompt) => client.say(prompt));
    const [memory, { sessionId }] = [peakMemory(client.child.pid), client];
    await client.end();
    client = new HeadlessClient({ home, url });
    const loadMs = await timed(() => client.open(sessionId));
    return [thousands(turns * STEPS_PER_TURN), ms(stepMs), memory, ms(startMs), ms(loadMs)];
  } finally {
    await client.end();
    pacer.simulator.stop();
    rmSync(home, { recursive: true });
  }
}

export async function headless(seed: number): Promise<void> {
  const rows = await inTurn([5, 50], (turns) => measure(turns, seed));
  printTable("Headless", ["Steps", "Time per step", "Peak memory", "Start", "Start and replay"], rows);
}
