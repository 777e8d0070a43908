// Long conversations in the packaged extension: opening them, and streaming and typing in them.
import { setTimeout as sleep } from "node:timers/promises";
import type { FrameLocator } from "playwright-core";
import type { Profile } from "../scripts/editor/profile.ts";
import { storeIn } from "../scripts/editor/stored.ts";
import { messageBox, say, type Workbench } from "../scripts/editor/workbench.ts";
import { prose } from "../simulator/samples.ts";
import { Simulator, type Scripted } from "../simulator/server.ts";
import { inEditor, longTasks, paintOf, SETTLE_MS } from "./editor.ts";
import { play } from "./play.ts";
import { inTurn, median, ms, printTable, thousands } from "./report.ts";
import { buildWorkload, steady } from "./workload.ts";

const MESSAGE_COUNTS = [500, 5200, 12_500];
const STEPS_PER_TURN = 8;
/** The prompt, the replies and their results, with what is read again. */
const MESSAGES_PER_TURN = 25;
const OPENINGS = 3;

const LONG_REPLY: Scripted = {
  text: `${`${prose(600)}\n\n\`\`\`ts\n${"const sum = (a: number, b: number) => a + b;\n".repeat(20)}\`\`\`\n\n`.repeat(8)}The end.`,
  msPerEvent: 60,
};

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

async function longConversation(messages: number, seed: number): Promise<string[]> {
  let size = "";
  const record = (profile: Profile): Promise<unknown> =>
    play({
      workload: buildWorkload(steady(Math.ceil(messages / MESSAGES_PER_TURN), STEPS_PER_TURN), seed),
      settings: {},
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
      await messageBox(chat).pressSequentially(prose(60), { delay: 40 });
      await chat.locator(".row:not([aria-busy])", { hasText: "The end." }).waitFor();
    });
    await workbench.command("Simmer: Open cache panel in a tab");
    const panel = await workbench.view("cache", "tab");
    const panelPaint = await opening(workbench, panel, ".bar");
    const whileBrowsing = await longTasks(panel, async () => {
      for (const key of ["Home", "PageDown", "PageDown", "ArrowRight", "End", "PageUp"])
        await panel.locator(".chart").press(key, { delay: 100 });
    });
    return [size, chatPaint, whileStreaming, panelPaint, whileBrowsing];
  });
}

export async function conversations(seed: number): Promise<void> {
  const header = ["Messages (requests)", "Chat, to first paint", "Long tasks, streaming and typing"];
  const rows = await inTurn(MESSAGE_COUNTS, (messages) => longConversation(messages, seed));
  printTable("Long conversations in the editor", [...header, "Panel, to first paint", "Long tasks, panel"], rows);
}
