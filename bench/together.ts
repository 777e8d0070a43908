// Many conversations at work in the packaged extension, while the user types and looks from one to another.
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "../scripts/editor/profile.ts";
import { messageBox, say } from "../scripts/editor/workbench.ts";
import { writeFiles } from "../simulator/rig.ts";
import { prose } from "../simulator/samples.ts";
import { Simulator, type Scripted } from "../simulator/server.ts";
import { inEditor, longTasks, SETTLE_MS } from "./editor.ts";
import { HostProbe } from "./host-probe.ts";
import { inTurn, ms, printTable } from "./report.ts";
import { plantTree } from "./tree.ts";

const COUNTS = [1, 10];
const FILES = 1000;
/** A word or two every 30 ms is about what a fast model streams. */
const MS_PER_EVENT = 30;
const SWITCHES = 6;

/** Each step streams a few paragraphs, and then reads, writes or runs a command. */
function step(number: number, seed: number): Scripted {
  const calls = [
    { name: "read", input: { path: `notes/${number % 200}.txt` } },
    { name: "write", input: { path: `out/${number}.txt`, content: prose(1000, number) } },
    { name: "shell", input: { command: `env cat notes/${number % 200}.txt` } },
  ];
  const text = `${prose(900, seed + number)}\n\n\`\`\`ts\n${"const sum = a + b;\n".repeat(8)}\`\`\``;
  return { text, calls: calls.slice(number % 3, (number % 3) + 1), msPerEvent: MS_PER_EVENT };
}

async function measure(count: number, seed: number): Promise<string[]> {
  let steps = 0;
  const simulator = new Simulator({
    script: ({ kind }): Scripted => (kind === "chat" ? step(steps++, seed) : { text: "<summary>So far.</summary>" }),
    forgetful: true,
  });
  const probe = new HostProbe();
  const prepare = (profile: Profile): void => {
    probe.install(profile);
    writeFiles(
      profile.root,
      Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`notes/${n}.txt`, prose(6000, n)])),
    );
    plantTree(profile.root, FILES);
  };
  return inEditor(simulator, prepare, async (workbench) => {
    const chat = await workbench.openChat();
    const working = chat.getByRole("navigation").getByRole("button", { name: /, working/ });
    for (let index = 0; index < count; index++) {
      if (index > 0) await workbench.command("Simmer: New conversation");
      await chat.locator(".welcome").waitFor();
      await chat.getByLabel("Mode").selectOption("acceptEdits");
      await say(chat, `Task ${index}`);
      await working.nth(index).waitFor();
    }
    await sleep(SETTLE_MS);
    const [stepsBefore, startedAt] = [steps, performance.now()];
    let tasks = "";
    const blockMs = await probe.longestBlock(workbench, async () => {
      tasks = await longTasks(chat, async () => {
        for (let turn = 0; turn < SWITCHES; turn++) {
          await working.nth(turn % count).click();
          await messageBox(chat).pressSequentially(prose(100, turn), { delay: 40 });
        }
      });
    });
    if ((await working.count()) !== count) throw new Error("A conversation stopped working during the measurement.");
    const perSecond = (steps - stepsBefore) / ((performance.now() - startedAt) / 1000);
    return [String(count), perSecond.toFixed(1), tasks, ms(blockMs)];
  });
}

export async function together(seed: number): Promise<void> {
  const header = [
    "Conversations at work",
    "Steps a second",
    "Long tasks, typing and switching",
    "Longest block of the host",
  ];
  printTable("Many conversations at once", header, await inTurn(COUNTS, (count) => measure(count, seed)));
}
