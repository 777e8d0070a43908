// What an editor that speaks the protocol expects beyond a plain conversation.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { BUILT_ENTRY, HeadlessClient } from "../../simulator/headless-client.ts";
import { png } from "../../simulator/samples.ts";
import { headless, textOf } from "../support/headless.ts";
import { afterTest } from "../support/hooks.ts";
import { editing, reading, running, scene } from "../support/scene.ts";

async function started(capabilities = {}, id = undefined, s = undefined) {
  s ??= await scene({ files: { "a.txt": "alpha\r\n" } });
  const client = Object.assign(new HeadlessClient({ home: s.folder, url: s.simulator.url }), { capabilities });
  afterTest(() => client.end());
  await client.open(id);
  const ask = (method, params) => client.agent.request(method, { sessionId: client.sessionId, ...params });
  return { s, client, ask };
}

const contentsOf = ({ updates }) =>
  updates.flatMap(({ sessionUpdate, content }) => (sessionUpdate === "tool_call_update" ? content : []));

describe("a client of the protocol", () => {
  it("keeps an edit's diff and its location, also in a loaded session", async () => {
    const { s, client } = await started();
    s.replies.push(editing("a.txt", "alpha", "beta"));
    await client.say("Edit");
    await client.end();
    const { client: loaded } = await started({}, client.sessionId, s);
    for (const one of [client, loaded]) {
      assert.deepEqual(contentsOf(one)[0], {
        type: "diff",
        path: join(s.root, "a.txt"),
        oldText: "alpha\r\n",
        newText: "beta\r\n",
      });
      assert.deepEqual(one.updates.find(({ locations }) => locations).locations, [{ path: join(s.root, "a.txt") }]);
    }
  });

  it("has its unsaved text read and edited, and a saved file changed on disk", async () => {
    const { s, client } = await started({ fs: { readTextFile: true, writeTextFile: true } });
    const path = join(s.root, "a.txt");
    client.buffers.set(path, "alpha\n");
    s.replies.push(editing("a.txt", "alpha", "beta"));
    await client.say("Edit the saved file");
    client.buffers.set(path, "beta\nunsaved\n");
    s.replies.push(reading("a.txt"), editing("a.txt", "beta", "gamma"));
    await client.say("Edit the buffer");
    assert.deepEqual([s.file("a.txt"), client.buffers.get(path)], ["beta\r\n", "gamma\nunsaved\n"]);
  });

  it("loses no edit to a buffer that it has yet to load again", async () => {
    const { s, client } = await started({ fs: { readTextFile: true, writeTextFile: true } });
    client.buffers.set(join(s.root, "a.txt"), "alpha\n");
    s.replies.push(editing("a.txt", "al", "AL"), editing("a.txt", "pha", "PHA"));
    await client.say("Edit twice");
    assert.equal(s.file("a.txt"), "ALPHA\r\n");
  });

  it("loses nothing that a command wrote to a file whose buffer lags", async () => {
    const { s, client } = await started({ fs: { readTextFile: true, writeTextFile: true } });
    client.buffers.set(join(s.root, "a.txt"), "alpha\n");
    s.replies.push(running("echo added >> a.txt"), editing("a.txt", "alpha", "beta"));
    await client.say("Append, then edit");
    assert.equal(s.file("a.txt"), "beta\r\nadded\n");
  });

  it("has an undo in its buffer taken for unsaved text, and keeps a command's change under a dirty buffer", async () => {
    const { s, client } = await started({ fs: { readTextFile: true, writeTextFile: true } });
    const path = join(s.root, "a.txt");
    s.replies.push(editing("a.txt", "alpha", "beta"), reading("a.txt"));
    await client.say("Edit");
    client.buffers.set(path, "alpha\n");
    s.replies.push(
      editing("a.txt", "alpha", "gamma"),
      running("echo added >> a.txt"),
      editing("a.txt", "gamma", "delta"),
    );
    await client.say("Edit what was undone");
    assert.deepEqual([s.file("a.txt"), client.buffers.get(path)], ["beta\r\nadded\n", "gamma\n"]);
    assert.match(s.prompt, /may lack what a command wrote/);
  });

  it("loses no edit to a buffer that changes after its answer", async () => {
    const { s, client } = await started({ fs: { readTextFile: true, writeTextFile: true } });
    const [path, { buffers }] = [join(s.root, "a.txt"), client];
    buffers.set(path, "one two");
    buffers.set = (...entry) => setTimeout(() => Map.prototype.set.apply(buffers, entry), 300);
    s.replies.push(editing("a.txt", "one", "ONE"), editing("a.txt", "two", "TWO"));
    await client.say("Edit twice");
    assert.equal(buffers.get(path), "ONE TWO");
  });

  it("has a buffer without a file read, and no file edited that it fails to give", async () => {
    const { s, client } = await started({ fs: { readTextFile: true, writeTextFile: true } });
    client.buffers.set(join(s.root, "new.txt"), "never saved").set(join(s.root, "a.txt"), new Error("busy"));
    s.replies.push(reading("new.txt"), editing("a.txt", "alpha", "beta"));
    await client.say("Go");
    assert.match(s.prompt, /never saved[^]*It may hold unsaved text, so nothing changed/);
    assert.equal(s.file("a.txt"), "alpha\r\n");
  });

  it("gets a result as text, and is told of a reply that broke off", async () => {
    const { s, client } = await started();
    s.replies.push(running("echo '# ![x](y)'"), { text: "word ".repeat(99), interrupt: "break" });
    await client.say("Run");
    assert.match(contentsOf(client).at(-1).content.text, /^```\n# !\[x\]/);
    assert.match(textOf(client), /word[^]*broke off, and is discarded[^]*Done/);
  });

  it("sees a command's output while it runs", async () => {
    const { s, client } = await started();
    s.replies.push(running("echo early; sleep 1; echo late"));
    await client.say("Run");
    const live = client.updates.find(({ status }) => status === "in_progress").content[0].content.text;
    assert.deepEqual(live.match(/early|late/g), ["early"]);
  });

  it("chooses model, effort and mode, and is told the price", async () => {
    const { s, client, ask } = await started();
    await client.say("Hello");
    await ask("session/set_config_option", { configId: "model", value: "claude-opus-5-6" });
    await ask("session/set_config_option", { configId: "effort", value: "low" });
    const { configOptions } = await ask("session/set_config_option", { configId: "mode", value: "plan" });
    assert.deepEqual(
      configOptions.map(({ currentValue }) => currentValue),
      ["plan", "claude-opus-5-6", "low"],
    );
    for (const configId of ["mode", "model", "effort"])
      await assert.rejects(ask("session/set_config_option", { configId, value: "wild" }), {
        code: -32602,
        message: /"wild" is not one of \w/,
      });
    await client.say("On");
    assert.match(s.last.raw, /^\{"model":"claude-opus-5-6".*"effort":"low"/);
    assert.match(JSON.stringify(client.updates), /The next request sends the whole history/);
  });

  it("lists a folder's sessions, and closes one so that another process can have it", async () => {
    const { s, client, ask } = await started();
    await client.say("A title");
    const listed = async (cwd) =>
      (await client.agent.request("session/list", { cwd })).sessions.map(({ sessionId, title, cwd }) => [
        sessionId,
        title,
        cwd,
      ]);
    assert.deepEqual([await listed(s.root), await listed(s.folder)], [[[client.sessionId, "A title", s.root]], []]);
    await ask("session/close");
    await assert.rejects(client.say("On"), /is not open/);
    assert.equal(await (await started({}, client.sessionId, s)).client.say("On"), "end_turn");
  });

  it("may attach any resource", async () => {
    const { s, ask } = await started();
    const blob = (uri, bytes, mimeType) => ({
      type: "resource",
      resource: { uri, mimeType, blob: Buffer.from(bytes).toString("base64") },
    });
    await ask("session/prompt", {
      prompt: [
        blob("x:text", "words"),
        blob("x:pdf", [0, 255], "application/pdf"),
        blob("x:png", png(8, 8), "image/png"),
      ],
    });
    assert.match(s.prompt, /words[^]*2 bytes of application\/pdf, not shown/);
    assert.equal(s.last.blocks.filter(({ type }) => type === "image").length, 1);
  });

  it("gets nothing but the protocol on standard output, whatever a library prints", async () => {
    const s = await scene();
    const chatter = "data:text/javascript,process.on('SIGWINCH', () => console.log('remark'))";
    const command = [BUILT_ENTRY[0], "--import", chatter, BUILT_ENTRY[1]];
    const { child } = await headless(s, { command });
    child.kill("SIGWINCH");
    assert.equal(String(await once(child.stderr, "data")), "remark\n");
  });

  it("is offered a sign-in, whose key is then used", async () => {
    const { s, client } = await started({ auth: { terminal: true } });
    const { authMethods } = await client.agent.request("initialize", {
      protocolVersion: 1,
      clientCapabilities: client.capabilities,
    });
    const env = { HOME: s.folder, ANTHROPIC_BASE_URL: s.simulator.url };
    execFileSync(BUILT_ENTRY[0], [BUILT_ENTRY[1], ...authMethods[0].args], {
      env,
      input: " sk-typed \r\n",
      stdio: "pipe",
    });
    await client.agent.request("authenticate", { methodId: "environment" });
    await client.say("Hello");
    assert.equal(s.last.headers["x-api-key"], "sk-typed");
  });
});
