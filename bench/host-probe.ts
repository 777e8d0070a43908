// A small extension that shares Simmer's host, and tells for how long that was blocked.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "../scripts/editor/profile.ts";
import type { Workbench } from "../scripts/editor/workbench.ts";
import { writeFiles } from "../simulator/rig.ts";

const PLANTED_MS = 150;

const MANIFEST = {
  name: "probe",
  publisher: "simmer",
  version: "1.0.0",
  main: "main.cjs",
  engines: { vscode: "^1.110.0" },
  activationEvents: ["onStartupFinished"],
  contributes: {
    commands: [
      { command: "probe.report", title: "Probe: report" },
      { command: "probe.block", title: "Probe: block" },
    ],
  },
};

const mainFor = (report: string): string => `
const { commands } = require("vscode");
exports.activate = () => {
  const delays = require("node:perf_hooks").monitorEventLoopDelay({ resolution: 5 });
  delays.enable();
  commands.registerCommand("probe.report", () => {
    require("node:fs").writeFileSync(${JSON.stringify(report)}, String(delays.max / 1e6));
    delays.reset();
  });
  commands.registerCommand("probe.block", () => {
    for (const end = Date.now() + ${PLANTED_MS}; Date.now() < end; );
  });
};`;

export class HostProbe {
  private report = "";

  install({ folder }: Profile): void {
    this.report = join(folder, "longest-block");
    writeFiles(join(folder, "extensions/simmer.probe-1.0.0"), {
      "package.json": JSON.stringify(MANIFEST),
      "main.cjs": mainFor(this.report),
    });
  }

  /** In milliseconds. It includes the time for which the system gave the host no core. */
  async longestBlock(workbench: Workbench, during: () => Promise<unknown>): Promise<number> {
    await workbench.command("Probe: block");
    await sleep(2 * PLANTED_MS);
    if ((await this.read(workbench)) < PLANTED_MS)
      throw new Error("The probe missed a block that was made on purpose.");
    await during();
    return this.read(workbench);
  }

  private async read(workbench: Workbench): Promise<number> {
    rmSync(this.report, { force: true });
    await workbench.command("Probe: report");
    while (!existsSync(this.report)) await sleep(50);
    await sleep(50);
    return Number(readFileSync(this.report, "utf8"));
  }
}
