// One real editor for the tests of a `describe`, with the packaged extension and a simulated provider.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Profile } from "../../scripts/editor/profile.ts";
import { messageBox, say, Workbench } from "../../scripts/editor/workbench.ts";
import { PROJECT } from "../../scripts/tools.ts";
import { Simulator } from "../../simulator/server.ts";
import { queuedScript } from "./scene.ts";
import { asRemote } from "./serve.ts";

export function editorSuite(suite, { prepare, opensChat = true, settings, ...options } = {}) {
  const { script, ...queues } = queuedScript();
  let turns = 0;
  const editor = {
    ...queues,
    simulator: new Simulator({ script }),
    get last() {
      return editor.simulator.requests.at(-1);
    },
    get input() {
      return messageBox(editor.chat);
    },
    button: (name) => editor.chat.getByRole("button", { name, exact: true }),
    file: (name) => readFileSync(join(editor.profile.root, name), "utf8"),

    /** Sends a message. The returned function waits for the end of its turn. */
    async begin(text, ...replies) {
      const end = `End of turn ${++turns}.`;
      editor.replies.push(...replies, { text: end });
      await (text ? say(editor.chat, text) : editor.input.press("Enter"));
      return async () => {
        await editor.chat.getByText(end).waitFor();
        await editor.chat.getByText("Working…").waitFor({ state: "hidden" });
      };
    },

    async turn(text, ...replies) {
      const ended = await editor.begin(text, ...replies);
      await ended();
    },

    async openFile(name) {
      await editor.workbench.command("Go to File...");
      await editor.page.locator(".quick-input-box input").fill(name);
      await editor.workbench.pick(name);
      await editor.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
    },

    async reload() {
      await editor.page.reload();
      editor.chat = await editor.workbench.openChat();
    },
  };

  suite.timeout(120_000);
  suite.beforeAll(async () => {
    const { url } = await editor.simulator.start();
    editor.profile = new Profile({
      ...options,
      settings: { "simmer.baseUrls": { anthropic: url, deepseek: asRemote(url) }, ...settings },
    });
    await prepare?.(editor.profile, url);
    editor.workbench = await Workbench.open(editor.profile);
    editor.page = editor.workbench.page;
    if (opensChat) editor.chat = await editor.workbench.openChat();
  });
  suite.afterEach(async function () {
    editor.replies.length = 0;
    if (this.currentTest.state !== "failed") return;
    mkdirSync(join(PROJECT, "test-results"), { recursive: true });
    await editor.page.screenshot({
      path: join(PROJECT, "test-results", `${this.currentTest.title.replace(/\W+/g, "-").slice(0, 50)}.png`),
    });
  });
  suite.afterAll(async () => {
    await editor.workbench?.close();
    editor.simulator.stop();
    editor.profile.remove();
    assert.deepEqual(editor.simulator.rejections, []);
  });
  return editor;
}
