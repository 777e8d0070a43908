// The packaged extension in a real editor: activation, long conversations, and steps in a large workspace.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { FrameLocator } from "playwright-core";
import { Profile, VSIX } from "../scripts/editor/profile.ts";
import { storeIn } from "../scripts/editor/stored.ts";
import { say, Workbench } from "../scripts/editor/workbench.ts";
import { writeFiles } from "../simulator/rig.ts";
import { prose } from "../simulator/samples.ts";
import { Simulator, type Scripted } from "../simulator/server.ts";
import { megabytes } from "../src/tools/limits.ts";
import { Pacer } from "./pace.ts";
import { play } from "./play.ts";
import { inTurn, median, ms, printTable, thousands, timed } from "./report.ts";
import { NEEDLE, plantTree, TREE_SIZES } from "./tree.ts";
import { buildWorkload, steady } from "./workload.ts";

const MESSAGE_COUNTS = [500, 5000, 12_500];
const STEPS_PER_TURN = 8;
/** The prompt, the replies and their results, with what is read again. */
const MESSAGES_PER_TURN = 25;
const OPENINGS = 3;
/** For the focus to arrive, and for earlier work to end. */
const SETTLE_MS = 1000;
/** The same work, by a command that is known to change no file and by one that is not. */
const COMMANDS = ["cat", "env cat"];

const LONG_REPLY: Scripted = {
  text: `${`${prose(600)}\n\n\`\`\`ts\n${"const sum = (a: number, b: number) => a + b;\n".repeat(20)}\`\`\`\n\n`.repeat(8)}The end.`,
  msPerEvent: 60,
};

async function inEditor<Result>(
  simulator: Simulator,
  prepare: (profile: Profile) => unknown,
  measure: (workbench: Workbench) => Promise<Result>,
): Promise<Result> {
  const { url } = await simulator.start();
  const profile = new Profile({ settings: { "simmer.baseUrls": { anthropic: url }, "simmer.alwaysAllow": COMMANDS } });
  await prepare(profile);
  const workbench = await Workbench.open(profile);
  try {
    return await measure(workbench);
  } finally {
    await workbench.close();
    simulator.stop();
    profile.remove();
  }
}

/** The editor's own figure. */
async function activation(workbench: Workbench): Promise<string> {
  await workbench.command("Developer: Show Running Extensions");
  const time = workbench.page.locator(".runtime-extensions-editor .monaco-list-row", { hasText: "Simmer" });
  return ms(Number(/Activation: (\d+)ms/.exec(await time.innerText())?.[1]));
}

/** When the first element that matches has been painted, on the clock that all frames share. */
const paintOf = (view: FrameLocator, selector: string): Promise<number> =>
  view.locator("body").evaluate(async (body, wanted) => {
    while (!body.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.timeOrigin + performance.now();
  }, selector);

/** From the key press in the history to the paint. */
async function opening(workbench: Workbench, view: FrameLocator, selector: string): Promise<string> {
  const times = await inTurn(Array.from({ length: OPENINGS }), async () => {
    await sleep(SETTLE_MS);
    await workbench.command("Simmer: New conversation");
    await view.locator(selector).first().waitFor({ state: "detached" });
    await sleep(SETTLE_MS);
    await workbench.command("Simmer: History");
    await workbench.page.locator(".quick-input-list .monaco-list-row", { hasText: "Task 0." }).waitFor();
    const painted = paintOf(view, selector);
    await sleep(SETTLE_MS);
    const pressed = performance.timeOrigin + performance.now();
    await workbench.page.keyboard.press("Enter");
    return (await painted) - pressed;
  });
  return ms(median(times));
}

/** The browser reports tasks of 50 ms and more. Those of the editor's own frames are not the view's. */
async function longTasks(view: FrameLocator, during: () => Promise<unknown>): Promise<string> {
  const observer = await view.locator("body").evaluateHandle(() => {
    const durations: number[] = [];
    new PerformanceObserver((list) => {
      for (const { name, duration } of list.getEntries()) if (name === "self") durations.push(duration);
    }).observe({ type: "longtask" });
    return durations;
  });
  await during();
  const durations = await observer.jsonValue();
  const seesOne = await observer.evaluate(async (seen) => {
    const before = seen.length;
    await new Promise((resolve) => setTimeout(resolve));
    for (const end = performance.now() + 60; performance.now() < end;);
    await new Promise((resolve) => setTimeout(resolve, 500));
    return seen.length > before;
  });
  if (!seesOne) throw new Error("The observer missed a task that was long on purpose.");
  return durations.length > 0 ? `${durations.length}, up to ${ms(Math.max(...durations))}` : "none";
}

async function longConversation(messages: number, seed: number): Promise<string[]> {
  let size = "";
  const record = (profile: Profile): Promise<unknown> =>
    play({
      shape: steady(Math.ceil(messages / MESSAGES_PER_TURN), STEPS_PER_TURN),
      settings: {},
      seed,
      keep(conversation): void {
        const count = (...types: string[]): string =>
          thousands(conversation.records.filter(({ type }) => types.includes(type)).length);
        size = `${count("user", "assistant", "result")} (${count("request")})`;
        storeIn(profile, conversation);
      },
    });
  return inEditor(new Simulator({ script: (): Scripted => LONG_REPLY }), record, async (workbench) => {
    const chat = await workbench.openChat();
    const chatPaint = await opening(workbench, chat, ".row");
    const whileStreaming = await longTasks(chat, async () => {
      await say(chat, "Explain it at length.");
      await chat.getByRole("textbox", { name: "Message", exact: true }).pressSequentially(prose(60), { delay: 40 });
      await chat.locator(".row:not([aria-busy])", { hasText: "The end." }).waitFor();
    });
    await workbench.command("Simmer: Open cache panel in a tab");
    const panel = await workbench.view("cache", "tab");
    const panelPaint = await opening(workbench, panel, ".bar");
    const whileBrowsing = await longTasks(panel, async () => {
      for (const key of ["Home", "PageDown", "PageDown", "ArrowRight", "End", "PageUp"])
        await panel.locator(".chart").press(key, { delay: 100 });
    });
    return [size, await activation(workbench), chatPaint, whileStreaming, panelPaint, whileBrowsing];
  });
}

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
      await chat.getByRole("textbox", { name: "Message", exact: true }).fill("@srcneedle");
      await paintOf(chat, "[role=option][aria-selected=true]");
    });
    if (!NEEDLE.path.endsWith(await chat.locator("#suggestion-0 span").nth(1).innerText()))
      throw new Error("The mention did not find the file.");
    return [thousands(files), ...stepsMs.map(ms), ms(mentionMs)];
  });
}

export async function conversations(seed: number): Promise<void> {
  const header = ["Messages (requests)", "Activation", "Chat, to first paint", "Long tasks, streaming and typing"];
  const rows = await inTurn(MESSAGE_COUNTS, (messages) => longConversation(messages, seed));
  printTable("Long conversations in the editor", [...header, "Panel, to first paint", "Long tasks, panel"], rows);
  console.log(`\nThe .vsix takes ${megabytes(statSync(VSIX).size)}.`);
}

export async function workspaces(seed: number): Promise<void> {
  const rows = await inTurn([100, ...TREE_SIZES], (files) => largeWorkspace(files, seed));
  printTable(
    "Large workspaces in the editor",
    ["Files", "Step, a command that only reads", "Step, any other command", "First `@`"],
    rows,
  );
}
