// Takes the manual's pictures from a real editor. Every theme, narrow and wide, goes to test-results/ as well.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { FrameLocator } from "playwright-core";
import { Rig } from "../simulator/rig.ts";
import type { Scripted } from "../simulator/server.ts";
import { SAMPLE_FILES } from "./demo/project.ts";
import { DEMO_BANNER, FIX, readDay, SUBAGENT_STEPS, SUMMARY, worktreeScript } from "./demo/script.ts";
import { Profile } from "./editor/profile.ts";
import { storeIn } from "./editor/stored.ts";
import { say, Workbench } from "./editor/workbench.ts";
import { PROJECT } from "./tools.ts";

const MINUTE_MS = 60_000;
const SHOTS = join(PROJECT, "test-results/screenshots");
const THEMES = { dark: "Dark Modern", light: "Light Modern", contrast: "Dark High Contrast" };

/** A morning's work: the minutes before each message, and how many logs it has the model read. */
const TURNS: [minutes: number, message: string, logs: number][] = [
  [0, "Customers report wrong totals. Go through last week's order logs.", 7],
  [2, "And the week before?", 5],
  [74, "Back from lunch. Check the rest of the month.", 12],
  [3, "Now the logs from the sale.", 9],
  [12, "Anything in the refunds?", 11],
  [1, "Check the last few days too.", 6],
];

const WAYS = ["Round the total down.", "Round the discount, not the total.", "Use banker's rounding."];

const replies: Scripted[] = [];
const inWorktree = worktreeScript();
const rig = await new Rig({
  script: (request): Scripted =>
    request.kind === "chat" ? (inWorktree(request) ?? replies.shift() ?? {}) : { text: SUMMARY, outputTokens: 900 },
  files: SAMPLE_FILES,
  settings: { model: "claude-sonnet-5", "compaction.whenIdle": false },
}).start();
let day = 0;
for (const [minutes, message, logs] of TURNS) {
  await rig.idle(minutes * MINUTE_MS);
  for (let count = 0; count < logs; count++) replies.push({ calls: [readDay(day++)], outputTokens: 120 });
  replies.push({ text: "Orders with more than one of an item are charged too little." });
  await rig.say(message);
  await rig.settle();
}
rig.clock.uninstall();

const settings = { "simmer.baseUrls": { anthropic: rig.simulator.url }, "simmer.banner": DEMO_BANNER };
const profile = new Profile({ files: SAMPLE_FILES, settings: { ...settings, "workbench.colorTheme": THEMES.dark } });
profile.commit();
storeIn(profile, rig.conversation);
const workbench = await Workbench.open(profile, 1.5);
const { page } = workbench;

async function shoot(name: string, width?: number): Promise<void> {
  await page.mouse.move(200, 10);
  await page.locator(".part.statusbar").blur();
  await page.waitForTimeout(1000);
  const clip = width ? { x: 0, y: 0, height: page.viewportSize()?.height ?? 0, width } : undefined;
  await page.screenshot({ path: join(SHOTS, `${name}.png`), clip });
}

async function inEachTheme(name: string, width?: number): Promise<void> {
  for (const [theme, title] of Object.entries(THEMES)) {
    await workbench.command("Preferences: Color Theme");
    await page.getByPlaceholder("Select Color Theme").fill(title);
    await workbench.pick(title);
    await shoot(`${theme}-${name}`, width);
  }
}

/** One conversation waits for an approval, one works, and the first tries three ways. */
async function shootSeveral(chat: FrameLocator): Promise<void> {
  const startAnother = async (text: string, ...steps: Scripted[]): Promise<void> => {
    await workbench.command("Simmer: New conversation");
    await chat.locator(".welcome").waitFor();
    replies.push(...steps);
    await say(chat, text);
  };
  const task = (prompt: string): Scripted => ({ calls: [{ name: "task", input: { prompt } }] });
  await startAnother("Update the dependencies", { calls: [{ name: "shell", input: { command: "npm update" } }] });
  await chat.getByRole("button", { name: "Allow", exact: true }).waitFor();
  await startAnother(
    "Audit last month's refunds",
    task("Check the refund logs"),
    ...SUBAGENT_STEPS,
    task("Check the chargebacks"),
    { calls: [readDay(3)] },
    { text: "Nothing so far.", interrupt: new Promise(() => undefined) },
  );
  await chat.getByRole("region", { name: "Subagent 2" }).getByText("day-4.log").waitFor();
  await chat.getByRole("button", { name: /^Subagent 1/ }).click();
  await inEachTheme("subagents", 440);

  await chat.getByRole("button", { name: /^Customers report/ }).click();
  await chat.getByText("both checks pass").waitFor();
  await workbench.command("Simmer: Try it several ways");
  for (const [index, text] of WAYS.entries()) await chat.getByLabel(`Way ${index + 1}`).fill(text);
  await chat.getByLabel("Mode of the ways").selectOption("acceptEdits");
  await inEachTheme("ways-form", 440);
  await chat.getByRole("button", { name: "Start" }).click();
  await (await workbench.view("compare", "tab")).getByText("Final reply").nth(2).waitFor();
  await inEachTheme("ways");
  await chat.getByRole("button", { name: /^Way 2/ }).hover();
  await chat.getByRole("listitem").filter({ hasText: "Way 2" }).getByRole("button", { name: "Open in a tab" }).click();
  await workbench.view("chat", "tab");
  await workbench.command("View: Move Editor into Next Group");
  await workbench.resizeSidebar(250);
  await inEachTheme("narrow-ways");
  await workbench.command("View: Close All Editors");
}

try {
  const chat = await workbench.openChat();
  await page.setViewportSize({ width: 1360, height: 930 });
  await workbench.resizeSidebar(380);
  await shoot("welcome");
  await workbench.command("Simmer: History");
  await workbench.pick("Customers report");
  await chat.locator(".row").first().waitFor();
  replies.push(...FIX.slice(0, -1), { text: "`src/cart.js:2` now counts quantities, and both checks pass." });
  await say(chat, "Find the cause and fix it.");
  await page.getByRole("tab", { name: "cart.js (proposed)" }).waitFor();
  await shoot("approval");
  for (const name of ["Accept", "Allow"]) await chat.getByRole("button", { name, exact: true }).click();
  await chat.getByText("both checks pass").waitFor();

  await workbench.command("View: Close All Editors");
  await workbench.command("Simmer: Open cache panel in a tab");
  await workbench.view("cache", "tab");
  await inEachTheme("wide");

  await workbench.command("View: Close All Editors");
  await shootSeveral(chat);
  await chat.getByRole("button", { name: /^Customers report/ }).click();
  await inEachTheme("narrow-chat", 300);
  await workbench.command("Focus on Cache View");
  await workbench.view("cache");
  await shoot("both-views", 300);
  await page.locator(".pane-header .title", { hasText: "Chat" }).click();
  await inEachTheme("narrow", 300);
} finally {
  await workbench.close();
  await rig.stop();
  profile.remove();
}

mkdirSync(join(PROJECT, "docs/images"), { recursive: true });
copyFileSync(join(SHOTS, "dark-wide.png"), join(PROJECT, "docs/images/simmer.png"));
copyFileSync(join(SHOTS, "dark-ways.png"), join(PROJECT, "docs/images/ways.png"));
console.log(`The screenshots are in ${SHOTS}.`);
