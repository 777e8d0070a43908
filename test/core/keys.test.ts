import assert from "node:assert/strict";
import { asMarkdown } from "../../src/log/as-text.ts";
import { connect, keySlot } from "../../src/providers/transports/connection.ts";
import { KEY_VARIABLES } from "../../src/providers/presets.ts";
import { afterTest } from "../support/hooks.ts";
import { running, scene, sceneWith } from "../support/scene.ts";
import { serve } from "../support/serve.ts";

const ambientKeys = Object.fromEntries(KEY_VARIABLES.map((name) => [name, `ambient-${name}`]));

function setEnvironment(values) {
  const before = { ...process.env };
  Object.assign(process.env, values);
  afterTest(() => {
    for (const name of Object.keys(values)) delete process.env[name];
    Object.assign(process.env, before);
  });
}

describe("keys", () => {
  for (const provider of [
    "anthropic",
    "openai",
    "openai-compatible",
    "openrouter",
    "gemini",
    "vertex",
    "ollama",
    "bedrock",
    "azure",
  ]) {
    it(`from the environment never follow ${provider} to another address`, async () => {
      setEnvironment({ ...ambientKeys, OPENAI_ORG_ID: "ambient-org", ANTHROPIC_CUSTOM_HEADERS: "x-secret: ambient" });
      const s = await sceneWith({ provider, model: "mystery" }, (url) => ({
        environment: process.env,
        baseUrls: { [provider]: url },
      }));
      await s.say("Hello");
      assert.doesNotMatch(JSON.stringify([s.last.headers, s.last.path]), /ambient|supplied-by-transport/);
    });
  }

  for (const [provider, key, address, header] of [
    ["anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "x-api-key"],
    ["openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "authorization"],
    ["gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "x-goog-api-key"],
    ["vertex", "GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL", "x-goog-api-key"],
  ]) {
    it(`from the environment reach the address that it names for ${provider}`, async () => {
      const s = await sceneWith({ provider }, (url) => ({ environment: { ...ambientKeys, [address]: url } }));
      await s.say("Hello");
      assert.ok(s.last.headers[header].endsWith(`ambient-${key}`));
    });
  }

  it("that are stored belong to one provider and origin", async () => {
    const at = (url) => ({ environment: {}, baseUrls: { anthropic: url, openai: url } });
    const storedKey = async (slot) =>
      slot === keySlot("anthropic", at("https://one.example/v1")) ? "stored" : undefined;
    assert.equal((await connect("anthropic", { ...at("https://one.example/other"), storedKey })).key, "stored");
    await assert.rejects(connect("anthropic", { ...at("https://two.example"), storedKey }), /No API key/);
    await assert.rejects(connect("openai", { ...at("https://one.example"), storedKey }), /No API key/);
  });

  it("do not follow a redirect", async () => {
    const s = await scene();
    s.settings.baseUrls.anthropic = await serve((request, response) =>
      response.writeHead(307, { location: s.simulator.url + request.url }).end(),
    );
    await assert.rejects(s.say("Hello"), /redirects to http:\/\/127.*\/v1\/messages, and a key follows no redirect/);
    assert.equal(s.logged("response").length, 1);
    assert.deepEqual(s.requests, []);
  });

  it("are not in a command's environment, the log or an export", async () => {
    const s = await scene({ services: { environment: { PATH: process.env.PATH, OWN: "kept", ...ambientKeys } } });
    assert.match((await s.play(running("env"))).text, /OWN=kept/);
    assert.doesNotMatch(JSON.stringify(s.conversation.records) + asMarkdown(s.conversation), /ambient|sk-simulated/);
  });
});
