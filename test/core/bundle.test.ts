// The other tests run the source. These run what ships, through every part that is loaded on first use.
import assert from "node:assert/strict";
import { join } from "node:path";
import { BUILT_ENTRY } from "../../simulator/headless-client.ts";
import { headless, textOf } from "../support/headless.ts";
import { calling, reading, running, scene } from "../support/scene.ts";
import { MCP_SERVER, serve } from "../support/serve.ts";

function withSettings(s, settings, ...flags) {
  s.write({ "settings.json": JSON.stringify(settings) });
  return [...BUILT_ENTRY, "--settings", join(s.root, "settings.json"), ...flags];
}

describe("the built bundle", () => {
  for (const [provider, path] of [
    ["anthropic", /messages$/],
    ["openai", /responses$/],
    ["deepseek", /completions$/],
    ["gemini", /streamGenerateContent$/],
    ["vertex", /streamGenerateContent$/],
  ]) {
    it(`loads the wire of ${provider}`, async () => {
      const s = await scene({ files: { "a.txt": "alpha" } });
      const command = withSettings(s, { "simmer.baseUrls": { [provider]: s.simulator.url } }, "--provider", provider);
      const client = await headless(s, { command });
      s.replies.push(reading("a.txt"));
      assert.equal(await client.say("Read it"), "end_turn");
      assert.match(s.last.path, path);
      assert.match(s.prompt, /alpha$/);
    });
  }

  it("loads skills, web pages, the shell grammar and MCP", async () => {
    const skill = "---\nname: release\ndescription: Cut a release\n---\nTag it, then push.";
    const s = await scene({ files: { ".agents/skills/release/SKILL.md": skill } });
    const url = await serve((_, response) => response.setHeader("content-type", "text/html").end("<p>A <b>page</b>"));
    const client = await headless(s, {
      command: withSettings(s, { "simmer.alwaysAllow": ["echo"] }),
      mcpServers: [{ name: "tools", command: process.execPath, args: [MCP_SERVER], env: [] }],
    });
    s.replies.push(reading(url), running("echo allowed"), calling("mcp__tools__shout", { text: "hey" }));
    await client.say("/release");
    assert.match(s.prompt, /Tag it, then push\.[^]*A page\n+allowed\n+HEY$/);
    assert.deepEqual([textOf(client), client.permissions.length], ["Done.", 2]);
  });
});
