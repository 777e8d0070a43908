import assert from "node:assert/strict";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageBox, say } from "../../scripts/editor/workbench.ts";
import { PROJECT } from "../../scripts/tools.ts";
import { writeFiles } from "../../simulator/rig.ts";
import { editorSuite } from "../support/editor.ts";
import { git } from "../support/git.ts";
import { call, calling, editing, held, reading, running } from "../support/scene.ts";
import { until } from "../support/until.ts";

const FILE_SERVER = join(PROJECT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const LINES = "one\n2\n3\n4\n5\nsix\n";

describe("several conversations", function () {
  const e = editorSuite(this, {
    files: { "a.txt": LINES, "b.txt": "beta\n" },
    prepare(profile) {
      profile.commit();
      const files = { command: process.execPath, args: [FILE_SERVER, "${workspaceFolder}"] };
      writeFiles(profile.folder, { ".agents/mcp.json": JSON.stringify({ mcpServers: { files } }) });
    },
    settings: { "simmer.alwaysAllow": ["mcp__files__list_allowed_directories"] },
  });
  /** Each conversation gets the replies that are listed under the last of these words in its prompt. */
  function script(byWord) {
    const lastWord = (raw) =>
      Object.keys(byWord).sort((one, other) => raw.lastIndexOf(other) - raw.lastIndexOf(one))[0];
    const next = (request) => {
      const reply = byWord[lastWord(request.raw)].shift();
      return typeof reply === "function" ? reply() : reply;
    };
    e.replies.push(...Object.values(byWord).flatMap((replies) => replies.map(() => next)));
  }
  const item = (name) => e.chat.getByRole("navigation").getByRole("button", { name });
  const main = (chat = e.chat) => chat.getByRole("main");
  async function show(name) {
    await item(name).click();
    await e.chat.locator('li[aria-current="true"]').getByRole("button", { name }).waitFor();
  }
  async function startNew(command = "Simmer: New conversation") {
    await e.workbench.command(command);
    await e.chat
      .locator('li[aria-current="true"]')
      .getByRole("button", { name: /^New conversation/ })
      .waitFor();
  }
  const worktrees = () => readdirSync(join(e.profile.folder, ".local/share/simmer/worktrees"));

  it("stream at once, and one waits for an approval while the others finish", async () => {
    const holds = ["Apple", "Berry", "Cherry"].map((word, index) =>
      held({
        text: `${word} streams. `.repeat(30),
        ...[editing("a.txt", "one", "ONE"), editing("a.txt", "six", "SIX"), {}][index],
      }),
    );
    script({
      Apple: [holds[0].reply, { text: "Apple is done." }],
      Berry: [holds[1].reply, { text: "Berry is done." }],
      Cherry: [holds[2].reply],
    });
    for (const word of ["Apple", "Berry", "Cherry"]) {
      if (word !== "Apple") await startNew();
      if (word === "Berry") await e.chat.getByLabel("Mode").selectOption("acceptEdits");
      if (word === "Cherry") {
        await e.button("claude-sonnet-5-6").click();
        await e.workbench.pick("claude-opus-5-6");
        await e.button("claude-opus-5-6").waitFor();
      }
      await say(e.chat, word);
      await main().getByText(`${word} streams.`).waitFor();
      await e.input.fill(`Draft of ${word}`);
    }
    assert.equal(await item(/, working/).count(), 3);
    for (const { release } of holds) release();
    await item(/^Apple, needs you/).waitFor();
    await item(/^Berry, done, \$[\d.]+, cache warm/).waitFor();
    await item(/^Cherry, done/).waitFor();
    assert.equal(await e.page.getByRole("tab", { name: "(proposed)" }).count(), 0);
    assert.doesNotMatch(await main().innerText(), /Apple|Berry|Accept/);

    await show(/^Apple/);
    assert.deepEqual(
      [await e.input.inputValue(), await e.chat.getByLabel("Mode").inputValue()],
      ["Draft of Apple", "ask"],
    );
    await e.button("claude-sonnet-5-6").waitFor();
    await e.button("Accept").click();
    await main().getByText("Apple is done.").waitFor();
    assert.equal(e.file("a.txt"), LINES.replace("one", "ONE").replace("six", "SIX"));
  });

  it("open in a tab, and commands and the status bar follow the one in focus", async () => {
    await show(/^Berry/);
    await e.workbench.command("Simmer: Open conversation in a tab");
    const tab = await e.workbench.view("chat", "tab");
    assert.equal(await messageBox(tab).inputValue(), "Draft of Berry");
    await show(/^Cherry/);
    await messageBox(tab).click();
    await until(async () => /In: Berry/.test(await e.workbench.status.getAttribute("aria-label")));
    await e.workbench.command("Simmer: Rename conversation");
    await e.workbench.enter("Rename", "Berry in a tab");
    await e.page.getByRole("tab", { name: "Berry in a tab" }).waitFor();
    await e.input.click();
    await until(async () => /In: Cherry/.test(await e.workbench.status.getAttribute("aria-label")));
  });

  it("all come back after a reload, each with its own messages and draft", async () => {
    await startNew();
    await e.workbench.command("Simmer: Rename conversation");
    await e.workbench.enter("Rename", "Named early");
    await show(/^Cherry/);
    script({ Damson: [running("touch never")] });
    await say(e.chat, "Damson");
    await e.button("Allow").waitFor();
    await e.input.fill("Typed last");
    await Promise.all([e.page.waitForEvent("load"), e.workbench.command("Developer: Reload Window")]);
    e.chat = await e.workbench.view("chat");
    await item(/^Cherry, stopped/).waitFor();
    assert.equal(await e.input.inputValue(), "Typed last");
    await item(/^Named early/).waitFor();
    const tab = await e.workbench.view("chat", "tab");
    assert.equal(await messageBox(tab).inputValue(), "Draft of Berry");
    assert.doesNotMatch(await main(tab).innerText(), /Apple|Cherry/);
    await show(/^Apple/);
    assert.equal(await e.input.inputValue(), "Draft of Apple");
    assert.ok(!existsSync(join(e.profile.root, "never")));
    await e.workbench.command("View: Close All Editors");
  });

  it("show a subagent's rows, and name an output after its command", async () => {
    await startNew();
    await e.turn("Delegate", { calls: [call("task", { prompt: "Look around" })] }, reading("b.txt"), running("ls"), {
      text: "All seen.",
    });
    const subagent = e.chat.getByRole("region", { name: "Subagent 1" });
    await subagent.getByRole("button", { name: /Subagent 1 Look around done \$/ }).click();
    await subagent.getByText("All seen.").waitFor();
    await subagent.getByText("ls", { exact: true }).click();
    await subagent.getByRole("button", { name: "Open in the editor" }).click();
    await e.page.getByRole("tab", { name: /^ls\.log/ }).waitFor();
  });

  it("open a turn's changes in the multi-file diff, and revert one file", async () => {
    await e.chat.getByLabel("Mode").selectOption("acceptEdits");
    await e.turn("Change both", editing("a.txt", "3", "three"), editing("b.txt", "beta", "gamma"));
    await e.button("Review this turn").click();
    const diff = e.page.locator(".multiDiffEditor");
    for (const text of ["three", "gamma"]) await diff.locator(".view-line", { hasText: text }).first().waitFor();
    await e.chat.getByText("2 files changed").click();
    await e.button("Revert b.txt").click();
    await e.workbench.confirm("Revert");
    await main().getByText("Restored: b.txt").waitFor();
    assert.deepEqual([e.file("b.txt"), /three/.test(e.file("a.txt"))], ["beta\n", true]);
    await e.workbench.command("View: Close All Editors");
  });

  it("try several ways, compare them and keep one", async () => {
    await e.workbench.command("Simmer: Try it several ways");
    await e.chat.getByLabel("Way 1").fill("Elder");
    await e.chat.getByLabel("Way 2").fill("Fig");
    await e.chat.getByText(/Each way reads .* from the cache\. Starting 2 costs about \$/).waitFor();
    script({
      Elder: [editing("b.txt", "beta", "by the first"), { text: "First reply." }],
      Fig: [editing("b.txt", "beta", "by the second"), { text: "Second reply." }],
    });
    await e.button("Start").click();
    let view = await e.workbench.view("compare", "tab");
    const way = (number) => view.getByRole("region", { name: `Way ${number}` });
    for (const [number, word] of [
      [1, "first"],
      [2, "second"],
    ]) {
      await way(number).getByText("done").waitFor();
      assert.match(
        await way(number).innerText(),
        new RegExp(`\\$[^]*${word} reply[^]*1 file changed[^]*\\+by the ${word}`, "i"),
      );
    }
    assert.equal(e.file("b.txt"), "beta\n");
    await Promise.all([e.page.waitForEvent("load"), e.workbench.command("Developer: Reload Window")]);
    [e.chat, view] = [await e.workbench.view("chat"), await e.workbench.view("compare", "tab")];
    await way(2).getByText("done").waitFor();
    await way(2).getByRole("button", { name: "Keep this one" }).click();
    await e.workbench.confirm("Keep it");
    await main().getByText("now works in your own folder").waitFor();
    await until(() => worktrees().length === 0);
    assert.deepEqual([e.file("b.txt"), git(e.profile.root, "diff", "--cached")], ["by the second\n", ""]);
  });

  it("give a worktree its own MCP servers, show its conflict, and ask before its work is removed", async () => {
    await startNew("Simmer: New conversation in a worktree");
    await e.chat.getByLabel("Mode").selectOption("acceptEdits");
    const askingServer = calling("mcp_call", { name: "mcp__files__list_allowed_directories", arguments: {} });
    await e.turn("Grape", editing("b.txt", "second", "worktree"), askingServer);
    assert.match(e.last.blocks.findLast(({ type }) => type === "result").text, /simmer\/worktrees\/shop-\w+$/);
    writeFileSync(join(e.profile.root, "b.txt"), "by hand\n");
    await e.button("Apply").dblclick();
    assert.match(await e.workbench.confirm("List them"), /b\.txt: both have changed the same lines/);
    await main().getByRole("button", { name: "b.txt", exact: true }).click();
    await e.page.getByRole("tab", { name: "b.txt (worktree ↔ yours)" }).waitFor();
    assert.equal(e.file("b.txt"), "by hand\n");
    await e.workbench.command("Simmer: Close conversation");
    assert.match(await e.workbench.confirm("Leave it"), /not applied, to b\.txt/);
    await item(/^Grape/).waitFor({ state: "detached" });
    await e.workbench.command("Simmer: History");
    await e.workbench.pick("Grape");
    await item(/^Grape, done, in a worktree/).waitFor();
    await e.workbench.command("Simmer: Remove the worktree");
    await e.workbench.confirm("Remove");
    await until(() => worktrees().length === 0);
  });
});
