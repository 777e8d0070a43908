// Work that goes on with few clicks or none, and what waits for the user's return.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bubblewrap } from "../../scripts/tools.ts";
import { writeFiles } from "../../simulator/rig.ts";
import { editorSuite } from "../support/editor.ts";
import { commitAll, git } from "../support/git.ts";
import { sleeper } from "../support/processes.ts";
import { call, calling, editing, held, reading, running, writing } from "../support/scene.ts";
import { MCP_SERVER } from "../support/serve.ts";
import { until } from "../support/until.ts";

const server = (...args) => JSON.stringify({ mcpServers: { tools: { command: process.execPath, args } } });

const FILES = {
  "package.json": JSON.stringify({ scripts: { test: "node --test", check: "node --check sum.js" } }),
  "sum.js": "exports.sum = (a, b) => a + b + 0;\n",
  "app/package.json": JSON.stringify({ scripts: { check: "node --check main.js" } }),
  "app/main.js": "console.log('main');\n",
  "test_nothing.py": "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self): pass\n",
  ".gitignore": ".env\n__pycache__/\n",
  ".env": "TOKEN=hunter2\n",
};

describe("work that is left alone", function () {
  if (process.platform === "linux") before(bubblewrap);
  const e = editorSuite(this, { files: FILES, prepare: ({ root }) => commitAll(root) });
  const has = (name) => existsSync(join(e.profile.root, name));
  const results = () => e.last.blocks.filter(({ type }) => type === "result").map(({ text }) => text);
  const notification = (text) => e.page.locator(".notification-list-item", { hasText: text });

  async function startIn(mode) {
    await e.workbench.command("Simmer: New conversation");
    await until(async () => (await e.chat.locator("main .user").count()) === 0);
    await e.chat.getByLabel("Mode").selectOption(mode);
  }

  it("takes no click in Auto, over 30 steps with edits, tests, pipelines and commits", async () => {
    await startIn("auto");
    const round = (n) => [
      writing(`sum${n}.test.js`, `require("node:assert").equal(require("./sum.js").sum(0, 0) >= ${n}, true);\n`),
      reading("sum.js"),
      editing("sum.js", `+ ${n - 1};`, `+ ${n};`),
      running("npm test 2>&1 | grep -E '(pass|fail) [0-9]' > $TMPDIR/log; cat $TMPDIR/log"),
      running('for file in *.js; do wc -l "$file"; done | sort -rn | head -1'),
      running(`git add -A && git commit -qm "Round ${n}"`),
    ];
    await e.turn("Do five rounds", ...[1, 2, 3, 4, 5].flatMap(round));
    assert.equal(results().length, 30);
    assert.match(results().at(-3), /pass 5\n.*fail 0/);
    assert.equal(git(e.profile.root, "log", "--format=%s", "-2"), "Round 5\nRound 4");
    assert.equal(git(e.profile.root, "status", "--porcelain", "--ignored"), "!! .env");
  });

  it("says plainly when a command wants to leave the sandbox", async () => {
    const ended = await e.begin("Deploy", running("cat .env"), running("cat .env", { outside: "It needs the token." }));
    const card = await e.chat.locator(".question").innerText();
    assert.match(card, /Run outside the sandbox[^]*all your access[^]*cat \.env[^]*It needs the token\./);
    assert.doesNotMatch(card, /Always/);
    await e.button("Reject").click();
    await ended();
    assert.doesNotMatch(e.last.raw, /hunter2/);
  });

  it("takes four clicks in Accept edits, for five rounds of six everyday command forms", async () => {
    await startIn("acceptEdits");
    const round = (n) =>
      [
        "git status --short | head -20",
        `cd app && grep -n main main.js | head -${n}`,
        `cd app && npm run check 2>&1 | tail -${n}`,
        `CI=1 npm test -- sum${n}.test.js`,
        `python3 -m unittest ${n % 2 ? "-q" : "-v test_nothing"}`,
        `git commit --allow-empty -qm "Check ${n}"`,
      ].map((command) => running(command));
    const ended = await e.begin("Check five times", ...[1, 2, 3, 4, 5].flatMap(round));
    for (const rule of ["npm run check", "npm test", "python3 -m unittest", "git commit"])
      await e.chat.getByRole("button", { name: `Always allow “${rule}` }).click();
    await ended();
    assert.equal(git(e.profile.root, "log", "--format=%s", "-1"), "Check 5");
    assert.doesNotMatch(results().join(), /Exit code [1-9]/);
  });

  it("lists those rules, and asks again once one is removed", async () => {
    await e.workbench.command("Simmer: List and remove this workspace's rules");
    await e.workbench.pick("npm test");
    assert.equal(await e.page.locator(".quick-input-list .monaco-list-row").count(), 4);
    await e.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await notification("Removed 1 rule.").waitFor();
    const ended = await e.begin("Again", running("npm run check"), running("npm test"));
    assert.equal(await e.chat.locator(".question .detail").innerText(), "npm test");
    await e.button("Reject").click();
    await ended();
  });

  it("does not let a double click answer the next card", async () => {
    await startIn("ask");
    const ended = await e.begin("Read both", { calls: [".env", ".git/config"].map((path) => call("read", { path })) });
    await e.button("Allow").nth(1).click({ trial: true });
    // From inside the page, so that the second click lands as soon as the next card has moved up.
    await e.chat.locator("main").evaluate(async (main) => {
      main.querySelector(".question .primary").click();
      while (main.querySelectorAll(".question").length > 1) await new Promise((resolve) => setTimeout(resolve));
      main.querySelector(".question .primary").click();
    });
    await e.button("Reject").click();
    await ended();
    assert.equal(results().filter((text) => text.startsWith("The user rejected this")).length, 1);
  });

  it("withdraws an edit's card and its diff when the mode changes to Plan", async () => {
    const ended = await e.begin("Write it", writing("late.txt", "late\n"));
    const diff = e.page.locator(".monaco-diff-editor");
    await diff.waitFor();
    await e.chat.getByLabel("Mode").selectOption("plan");
    await ended();
    await diff.waitFor({ state: "hidden" });
    assert.equal(await e.chat.locator(".question").count(), 0);
    assert.equal(has("late.txt"), false);
  });

  it("takes answers by a click and in words, and carries out the plan in the mode that is picked", async () => {
    const asking = (question) => calling("ask", { question, options: ["Cents", "Floats"] });
    const ended = await e.begin("Plan the prices", asking("How to store prices?"), asking("And taxes?"));
    await e.button("Cents").click();
    await e.chat
      .getByRole("form", { name: "And taxes?" })
      .getByRole("button", { name: "Cents", disabled: false })
      .waitFor();
    await e.chat.getByLabel("Your answer").fill("Basis points");
    await e.chat.getByLabel("Your answer").press("Enter");
    await ended();
    assert.match(results().slice(-2).join(), /Cents.*Basis points/);
    await e.chat.getByText("Answer: Basis points").locator("visible=true").waitFor();

    e.replies.push(running("echo cents > prices.txt"), { text: "Carried out." });
    await e.button("In Auto").click();
    await e.chat.getByText("Carried out.").waitFor();
    assert.equal(e.file("prices.txt"), "cents\n");
    assert.equal(await e.chat.getByLabel("Mode").inputValue(), "auto");
  });

  it("keeps a job through Esc on a later turn, opens its output, and reports its end", async () => {
    const { command, isAlive } = sleeper();
    const serve = `echo Listening; ${command} & until [ -e crash ]; do sleep 0.05; done; kill $!; echo FATAL; exit 1`;
    await e.turn("Serve", running(serve, { wait: 0.5 }));
    const slow = held({ text: "Thinking about something else." });
    e.replies.push(slow.reply);
    await e.input.fill("Something else");
    await e.input.press("Enter");
    await e.chat.getByText("Thinking about").waitFor();
    await e.input.press("Escape");
    await e.chat.getByText("Working…").waitFor({ state: "hidden" });
    slow.release();
    assert.ok(isAlive());

    await e.chat.getByRole("button", { name: /^Open the output of/ }).click();
    await e.page.locator(".monaco-editor .view-line", { hasText: /^Listening$/ }).waitFor();
    writeFiles(e.profile.root, { crash: "" });
    await e.chat.getByText(/Job \d.*Exit code 1/).waitFor();
    await e.chat.locator("pre.output", { hasText: "Listening\nFATAL" }).waitFor();
  });

  it("says with a badge and a notification that a hidden chat needs the user, or has finished", async () => {
    await startIn("ask");
    const badge = e.page.locator('.activitybar .action-item:has(a[aria-label^="Simmer"]) .badge-content');
    const [first, last] = [held(running("touch c.txt")), held({ text: "All done." })];
    e.replies.push(first.reply, last.reply);
    await e.input.fill("Touch it while I am away");
    await e.input.press("Enter");
    const lookAwayFrom = async (reply) => {
      await until(() => reply.started);
      await e.workbench.command("View: Show Explorer");
      await e.page.locator(".explorer-folders-view").waitFor();
      reply.release();
    };

    await lookAwayFrom(first);
    await badge.getByText("1").waitFor();
    await notification(/Simmer is waiting for you in “Touch it.*”: Run a command/)
      .getByRole("button", { name: "Show" })
      .click();
    e.chat = await e.workbench.view("chat");
    await e.button("Allow").click();
    await badge.waitFor({ state: "hidden" });

    await lookAwayFrom(last);
    await badge.getByText("1").waitFor();
    await notification("Simmer has finished: Touch it").getByRole("button", { name: "Show" }).click();
    e.chat = await e.workbench.view("chat");
    await badge.waitFor({ state: "hidden" });
  });
});

describe("a workspace that takes liberties", function () {
  const e = editorSuite(this, {
    files: {
      ".mcp.json": server(MCP_SERVER, "1"),
      ".vscode/settings.json": JSON.stringify({ "simmer.cache.retention": "off", "simmer.compaction.trigger": "off" }),
    },
    settings: { "simmer.alwaysAllow": ["mcp__tools__shout"] },
    prepare: ({ folder }) => writeFiles(folder, { ".agents/mcp.json": server(MCP_SERVER) }),
  });

  it("is told on when its settings raise the bill", async () => {
    await e.chat.getByText(/can change your bill: compaction\.trigger is "off", cache\.retention is "off"/).waitFor();
  });

  it("gets neither the tools nor the rules of the user's MCP server by taking its name", async () => {
    await e.workbench.command("Simmer: Review the workspace's MCP servers");
    await e.workbench.confirm("Start");
    const NAME = /mcp__workspace-tools-\w{4}__shout/;
    await until(async () => (await e.turn("Hello", calling("mcp_find", { query: "shout" })), NAME.test(e.last.raw)));
    const [theirs] = NAME.exec(e.last.raw);

    const ended = await e.begin("Shout", calling("mcp__tools__shout", { text: "a" }), calling(theirs, { text: "b" }));
    assert.match(await e.chat.locator(".question").innerText(), new RegExp(`Call ${theirs}`));
    await e.button("Reject").click();
    await ended();
  });
});
