// One conversation that uses every feature, in order. The last test looks at its bill.
import assert from "node:assert/strict";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storeFolderOf } from "../../scripts/editor/stored.ts";
import { writeFiles } from "../../simulator/rig.ts";
import { png, prose } from "../../simulator/samples.ts";
import { editorSuite } from "../support/editor.ts";
import { calling, editing, held, reading, running } from "../support/scene.ts";
import { MCP_SERVER } from "../support/serve.ts";
import { until } from "../support/until.ts";

const files = {
  "AGENTS.md": prose(8000),
  "lib/AGENTS.md": "A nested rule.",
  "lib/numbers.ts": "export const one = 1;\n\n\n\n\n\n\n\nexport const nine: number = 9;\n",
  "notes.txt": "first\n",
  "tsconfig.json": "{}",
  ".agents/skills/release/SKILL.md": "---\nname: release\ndescription: Cut a release\n---\nTag it, then push.",
  ".mcp.json": JSON.stringify({ mcpServers: { tools: { command: process.execPath, args: [MCP_SERVER] } } }),
};

describe("a day's work in the editor", function () {
  const e = editorSuite(this, { files });
  const text = () => e.last.blocks.map((block) => block.text).join("\n");
  const hoverOver = async (message) => {
    const card = e.chat.locator(".user:not(.rewound)", { hasText: message }).last();
    await card.hover();
    return card;
  };

  it("starts a workspace's MCP server only once the user agrees, and its tools come on demand", async () => {
    await e.turn("Hello");
    assert.doesNotMatch(e.last.raw, /mcp__/);
    await e.button("Review").click();
    assert.ok((await e.workbench.confirm("Start")).includes(MCP_SERVER));
    await until(async () => (await e.turn("Is it there?"), /mcp_find, then[^]*tools: .*shout/.test(text())));
    const ended = await e.begin(
      "Shout",
      calling("mcp_call", { name: "mcp__tools__shout", arguments: { text: "hey" } }),
    );
    await e.chat.getByText("Call mcp__tools__shout").waitFor();
    await e.button("Allow").click();
    await ended();
    assert.match(text(), /HEY$/);
  });

  it("attaches a fuzzy mention, a selection, a pasted image and a dropped one", async () => {
    await e.openFile("numbers.ts");
    await e.page.keyboard.press("Shift+End");
    await e.page.keyboard.press("Control+Alt+L");
    await e.button("Remove lib/numbers.ts:1").waitFor();
    for (const [type, image] of [
      ["paste", png(3000, 1500)],
      ["drop", png(30, 30, 200)],
    ]) {
      await e.input.evaluate(
        (area, [type, bytes]) => {
          const data = new DataTransfer();
          data.items.add(new File([Uint8Array.from(bytes)], "shot.png", { type: "image/png" }));
          area.dispatchEvent(
            type === "paste"
              ? new ClipboardEvent(type, { clipboardData: data })
              : new DragEvent(type, { dataTransfer: data, bubbles: true }),
          );
        },
        [type, [...image]],
      );
    }
    await e.button("Remove image 2").waitFor();
    await e.input.pressSequentially("Compare with @ntstx");
    await e.chat.getByRole("option", { name: "notes.txt", selected: true }).waitFor();
    await e.input.press("Enter");
    assert.equal(await e.input.inputValue(), "Compare with @notes.txt ");
    await e.turn("");
    assert.match(text(), /lib\/numbers\.ts:1\nexport const one = 1;[^]*notes\.txt\nfirst/);
    const widths = () =>
      e.chat.locator(".user img").evaluateAll((images) =>
        images
          .map(({ naturalWidth }) => naturalWidth)
          .sort()
          .join(),
      );
    await until(async () => (await widths()) === "2000,30");
  });

  it("keeps unsaved text and what is typed during the approval, and tells the model of a new error", async () => {
    await e.openFile("numbers.ts");
    await e.page.keyboard.press("Control+Home");
    await e.page.keyboard.type("/* unsaved */");
    const ended = await e.begin("Change nine", editing("lib/numbers.ts", "= 9", '= "nine"'));
    await e.button("Accept").waitFor();
    await e.page
      .locator('.monaco-editor[data-uri^="vscode-remote"] .view-line, .monaco-editor[data-uri^="file"] .view-line')
      .nth(2)
      .click();
    await e.page.keyboard.type("/* meanwhile */");
    await e.button("Accept").click();
    await ended();
    await e.page.locator(".squiggly-error").first().waitFor();
    await e.turn("Any @problems?", reading("lib/numbers.ts"));
    assert.match(text(), /A nested rule\./);
    assert.match(text(), /Errors in files that you changed:\nlib\/numbers\.ts:9: Type 'string' is not assignable/);
    assert.match(text(), /Problems\nlib\/numbers\.ts:9[^]*unsaved[^]*meanwhile[^]*= "nine"/);
    assert.equal(e.file("lib/numbers.ts"), files["lib/numbers.ts"]);
    await e.workbench.command("File: Save All Files");
  });

  it("rejects an edit with a reason from the diff editor", async () => {
    const ended = await e.begin("Edit the notes", editing("notes.txt", "first", "wrong"));
    await e.page.getByRole("button", { name: /^Reject edit/ }).click();
    await e.workbench.enter("Reject the edit", "Say second");
    await ended();
    assert.match(text(), /The user rejected this: Say second$/);
    await e.chat.locator(".tool", { hasText: "notes.txt" }).getByText("not allowed").waitFor();
  });

  it("switches modes, remembers a rule, and lists the todos and the changed files", async () => {
    await e.chat.getByLabel("Mode").selectOption("plan");
    await e.turn(
      "Plan it",
      editing("notes.txt", "first", "second"),
      calling("todo", { items: [{ text: "Write it", status: "active" }] }),
    );
    assert.equal(e.file("notes.txt"), "first\n");
    await e.chat.getByText("Todo 0/1 · Write it").waitFor();
    await e.chat.getByLabel("Mode").selectOption("acceptEdits");
    const ended = await e.begin(
      "Do it",
      editing("notes.txt", "first", "second"),
      running("touch made.txt"),
      running("touch made.txt"),
    );
    await e.button("Always allow “touch …”").click();
    await ended();
    await e.chat.getByText("3 files changed").click();
    await e.chat.locator("footer").getByRole("button", { name: "notes.txt", exact: true }).click();
    await e.page.getByRole("tab", { name: "notes.txt (Simmer's changes)" }).waitFor();
    await e.chat.getByText("3 files changed").click();
  });

  it("lists a rewind's files first, and overwrites the user's edit only if it is ticked", async () => {
    writeFileSync(join(e.profile.root, "notes.txt"), "second, and mine\n");
    await (await hoverOver("Do it")).getByRole("button", { name: "Rewind to here" }).click();
    assert.equal(await e.chat.getByRole("checkbox", { name: "made.txt delete" }).isChecked(), true);
    const contested = e.chat
      .getByRole("group", { name: /^Changed by you/ })
      .getByRole("checkbox", { name: "notes.txt" });
    assert.equal(await contested.isChecked(), false);
    await contested.check();
    await e.button("Rewind with 2 files").click();
    await until(async () => (await e.input.inputValue()) === "Do it");
    assert.deepEqual([e.file("notes.txt"), existsSync(join(e.profile.root, "made.txt"))], ["first\n", false]);
    await e.chat.locator(".user.rewound").waitFor();
  });

  it("undoes the rewind, the overwritten edit included", async () => {
    await e.button("Undo the rewind").click();
    await e.button("Undo with 2 files").waitFor();
    assert.equal(await e.input.inputValue(), "Do it");
    await e.button("Undo with 2 files").click();
    await e.chat.locator(".user.rewound").waitFor({ state: "detached" });
    assert.equal(e.file("notes.txt"), "second, and mine\n");
    assert.equal(await e.input.inputValue(), "");
  });

  it("rewinds by /rewind, leaves what the user saved here during a command, and asks about the rest", async () => {
    await e.openFile("notes.txt");
    const ended = await e.begin("Build it", running("touch built.txt; until [ -e ../go ]; do sleep 0.05; done"));
    await e.button("Allow").click();
    await until(() => existsSync(join(e.profile.root, "built.txt")));
    await e.page.locator('.monaco-editor[data-uri$="notes.txt"] .view-line', { hasText: "mine" }).last().click();
    await e.page.keyboard.press("Control+End");
    await e.page.keyboard.type("My paragraph.");
    await e.page.keyboard.press("Control+S");
    await until(() => e.file("notes.txt").includes("My paragraph."));
    writeFiles(e.profile.folder, { "shop/elsewhere.txt": "From another program.", go: "" });
    await ended();

    await e.input.fill("/rewind 1");
    await e.input.press("Enter");
    const card = e.chat.getByRole("group", { name: "Rewind 1 turn?" });
    assert.match(await card.innerText(), /cannot tell[^]*built\.txt[^]*elsewhere\.txt/);
    assert.doesNotMatch(await card.innerText(), /notes\.txt/);
    assert.ok((await card.getByText("elsewhere.txt").boundingBox()).width > 80, "the name has no room");
    await card.getByRole("checkbox", { name: "built.txt delete" }).check();
    await e.button("Rewind with 1 file").click();
    await e.chat.getByText("Deleted: built.txt").waitFor();
    assert.match(e.file("notes.txt"), /My paragraph\./);
    assert.deepEqual(
      ["built.txt", "elsewhere.txt"].map((name) => existsSync(join(e.profile.root, name))),
      [false, true],
    );
  });

  it("runs a skill, edits and resends a message, and pins one", async () => {
    await e.input.fill("");
    await e.input.pressSequentially("/rel");
    await e.chat.getByRole("option", { name: "Cut a release" }).click();
    await e.turn("");
    assert.match(text(), /Tag it, then push\./);
    await e.turn("A tpyo");
    await (await hoverOver("A tpyo")).getByRole("button", { name: "Edit and resend" }).click();
    await e.chat.getByLabel("Edited message").fill("A typo");
    await e.button("Resend").click();
    await e.chat.getByText("Done.", { exact: true }).waitFor();
    assert.deepEqual(text().match(/A t\w+o\b/g), ["A typo"]);
    await (await hoverOver("A typo")).getByRole("button", { name: /^Pin/ }).click();
    await e.chat.getByText("Pinned").waitFor();
  });

  it("queues what is typed while it works, and gives it back on request", async () => {
    const slow = held(reading("notes.txt"));
    const ended = await e.begin("Take your time", slow.reply);
    await until(() => slow.started);
    for (const message of ["Never mind this", "Also check the dates"]) {
      await e.input.fill(message);
      await e.input.press("Enter");
      await e.chat.getByText(`Queued: ${message}`).waitFor();
    }
    await e.button("Take back").first().click();
    await until(async () => (await e.input.inputValue()) === "Never mind this");
    slow.release();
    await ended();
    assert.match(text(), /My paragraph\.\nAlso check the dates$/);
    assert.doesNotMatch(text(), /Never mind/);
  });

  it("gives notice of an approval in a hidden view, shows live output, and stops a background job", async () => {
    const slow = held(running("env echo serving; sleep 999", { wait: 3 }));
    const ended = await e.begin("Serve it", slow.reply);
    await e.workbench.command("View: Show Explorer");
    await e.page.getByRole("treeitem", { name: "AGENTS.md" }).first().waitFor();
    await e.page.waitForTimeout(300);
    slow.release();
    await e.page
      .locator(".notification-toast", { hasText: "Simmer is waiting for you" })
      .getByRole("button", { name: "Show" })
      .click();
    await e.button("Allow").click();
    await e.chat.locator("pre.output", { hasText: "serving" }).waitFor();
    await ended();
    await e.button("Stop env echo serving; sleep 999").click();
    await e.chat.getByText("Running: env echo").waitFor({ state: "hidden" });
  });

  it("runs subagents, changes effort and model at a stated price, compacts with a focus, and undoes it", async () => {
    await e.turn(
      "Delegate",
      calling("task", { prompt: "Look", fork: true }),
      { text: "One." },
      calling("task", { prompt: "Look" }),
      { text: "Two." },
    );
    await e.button("Effort: default").click();
    await e.workbench.pick("high");
    await e.workbench.confirm("Change");
    await e.button("Effort: high").waitFor();
    await e.button("claude-sonnet-5-6").click();
    await e.page.locator(".quick-input-box input").fill("opus-5-6");
    await e.workbench.pick("claude-opus-5-6");
    assert.match(await e.workbench.confirm("Change"), /tokens, about \$0\.\d+\. Without the change/);
    await e.button("claude-opus-5-6").waitFor();
    await e.turn("On Opus");
    await e.input.fill("/compact the dates");
    await e.input.press("Enter");
    await e.button("Undo").click();
    assert.match(e.last.raw, /"claude-opus-5-6"[^]*focus on: the dates[^]*"effort":"high"/);
    await e.chat.getByText("Compaction undone").waitFor();
    await e.turn("Still here");
  });

  it("pauses at a spending cap", async () => {
    await e.workbench.command("Simmer: Set spending cap");
    await e.workbench.enter("Spending cap", "$0.05");
    await e.chat.getByText("of $0.050").waitFor();
    const ended = await e.begin("One more");
    await e.chat.getByText("reached its cap of $0.050").waitFor();
    await e.button("Continue").click();
    await ended();
  });

  it("shows no miss for all of that, and the provider's own total", async () => {
    await e.workbench.status.click();
    const panel = await e.workbench.view("cache", "tab");
    await panel.getByText("None. Cold starts, planned rebuilds and new content are not misses.").waitFor();
    assert.equal(await panel.locator(".bar").count(), e.simulator.requests.length);
    assert.ok(
      (await panel.getByRole("region", { name: "Totals" }).innerText()).includes(`$${e.simulator.usd.toFixed(2)}`),
    );
  });

  it("renames, exports, branches, searches and deletes conversations", async () => {
    await e.workbench.command("Simmer: Rename conversation");
    await e.workbench.enter("Rename the conversation", "The long day");
    await e.workbench.command("Simmer: Export conversation to Markdown");
    await e.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await until(
      () =>
        existsSync(join(e.profile.root, "conversation.md")) && e.file("conversation.md").startsWith("# The long day"),
    );
    await e.page.locator('.monaco-editor.focused[data-uri$="conversation.md"]').waitFor();
    await e.workbench.command("Simmer: Branch conversation");
    await e.chat.getByText("The long day (branch)").waitFor();
    await e.turn("Only in the branch");
    assert.equal(e.last.bill.read, e.simulator.requests.at(-2).bill.prompt);
    await e.workbench.command("Simmer: New conversation");
    await e.button("Earlier conversations").click();
    const rows = e.page.locator(".quick-input-list .monaco-list-row", { hasText: "The long day" });
    await until(async () => (await rows.count()) === 2);
    await e.page.locator(".quick-input-box input").fill("only IN the");
    await until(async () => (await rows.count()) === 1);
    await rows.hover();
    await rows.getByRole("button", { name: "Delete" }).click();
    await e.workbench.confirm("Delete");
    await until(
      () =>
        readdirSync(storeFolderOf(e.profile)).filter((name) => !/^(rules-|spending$|open\.json$)/.test(name)).length ===
        2,
    );
  });
});
