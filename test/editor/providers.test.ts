import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { editorSuite } from "../support/editor.ts";
import { asRemote } from "../support/serve.ts";

const WORKSPACE_SETTINGS = '{"simmer.model": "claude-haiku-4-5"}';

describe("the Providers screen", function () {
  const e = editorSuite(this, {
    files: { "a.txt": "alpha", ".vscode/settings.json": WORKSPACE_SETTINGS },
    prepare({ folder }) {
      const extension = fileURLToPath(new URL("../fixtures/model-extension", import.meta.url));
      cpSync(extension, join(folder, "extensions/simmer.test-model-1.0.0"), { recursive: true });
    },
  });
  const toast = (text) => e.page.locator(".notification-list-item-message", { hasText: text }).waitFor();
  const screen = (title) => e.page.locator(".quick-input-title", { hasText: title }).waitFor();
  async function open(provider) {
    await e.workbench.command("Simmer: Providers");
    await screen("Providers");
    await e.page.locator(".quick-input-box input").fill(provider);
    await e.workbench.pick(provider);
  }

  it("adds a second provider of a kind, catching a mistake in the box, and tests it", async () => {
    await e.workbench.command("Simmer: Providers");
    await screen("Providers");
    await e.workbench.pick("Anthropic");
    await e.workbench.pick("Add another");
    await e.workbench.enter("A name for it", "work");
    await e.workbench.enter("Address of Anthropic (work)", "localhost:1");
    await e.page.getByText("An address starts with http://").first().waitFor();
    await e.workbench.enter("Address of Anthropic (work)", e.simulator.url);
    await e.workbench.enter("API key for Anthropic (work)", "sk-work");
    await toast("The key for Anthropic (work) is saved");
    await e.workbench.pick("Test it");
    await toast("Anthropic (work) works: claude-sonnet-5-6 answered");
    assert.equal(e.last.headers["x-api-key"], "sk-work");
  });

  it("keeps provider and model together in a remote window's settings", async () => {
    await e.workbench.pick("Use it");
    await e.workbench.pick("claude-opus-5-6");
    await e.button("claude-opus-5-6").waitFor();
    await e.turn("Hello");
    assert.equal(e.last.headers["x-api-key"], "sk-work");
    const saved = JSON.parse(readFileSync(join(e.profile.data, "User/settings.json"), "utf8"));
    assert.deepEqual([saved["simmer.provider"], saved["simmer.model"]], ["anthropic:work", "claude-opus-5-6"]);
    assert.equal(e.file(".vscode/settings.json"), WORKSPACE_SETTINGS);
    await e.chat.getByText('can change your bill: model is "claude-haiku-4-5"').waitFor();
  });

  it("offers the remedy beside an error, and asks before an empty box removes a key", async () => {
    e.replies.push({ error: { status: 401, message: "Expired" } });
    await e.input.fill("Again");
    await e.input.press("Enter");
    await e.chat.getByRole("alert").getByRole("button", { name: "Set API key" }).click();
    await e.workbench.pick("Anthropic (work)");
    await e.workbench.enter("API key for", "");
    assert.match(await e.workbench.confirm("Cancel"), /Remove the saved key/);
    await e.turn("With the same key");
    assert.equal(e.last.headers["x-api-key"], "sk-work");
  });

  it("works with a model of the editor's own, and says that its tokens are estimated", async () => {
    await e.workbench.command("Simmer: New conversation");
    await open("The editor's own models");
    await e.workbench.pick("Use it");
    await e.workbench.pick("scripted/echo");
    await e.button("scripted/echo").waitFor();
    await e.input.fill("Read it");
    await e.input.press("Enter");
    await e.chat.getByText("Got alpha, extends: true").waitFor();
    await e.chat.getByText(/tokens, estimated/).waitFor();
  });

  it("removes a provider's address and its keys, those for earlier addresses too", async () => {
    await open("Anthropic (work)");
    await e.workbench.pick("Change the address");
    await e.workbench.enter("Address of", asRemote(e.simulator.url));
    await e.workbench.pick("Remove it");
    await e.workbench.confirm("Remove");
    await e.page.waitForTimeout(1000);
    await e.workbench.command("Simmer: Providers");
    await e.page.locator(".quick-input-list .monaco-list-row", { hasText: "OpenAI" }).first().waitFor();
    assert.doesNotMatch(await e.page.locator(".quick-input-list").innerText(), /work/);
    await e.workbench.pick("Anthropic");
    await e.workbench.pick("Add another");
    await e.workbench.enter("A name for it", "work");
    await e.workbench.enter("Address of", e.simulator.url);
    await e.page.getByText("Leave this empty for no key").first().waitFor();
  });
});
