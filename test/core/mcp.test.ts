import assert from "node:assert/strict";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { readServers } from "../../src/tools/mcp/config.ts";
import { testServer } from "../fixtures/mcp-server.js";
import { calling, scene } from "../support/scene.ts";
import { until } from "../support/until.ts";
import { MCP_SERVER, serve } from "../support/serve.ts";

const stdio = (delayMs = 0, env = {}) => ({ command: process.execPath, args: [MCP_SERVER, delayMs], env });
const toolsOf = ({ raw }) => JSON.stringify(JSON.parse(raw).tools);

async function use(s, mcpServers) {
  s.write({ "mcp.json": JSON.stringify({ mcpServers }) });
  s.mcp.use(await readServers(s.root, "mcp.json", s.root));
  await s.mcp.ready();
}

describe("MCP", () => {
  it("calls tools over stdio and HTTP, after asking, and gives a server no API key", async () => {
    const headers = [];
    const url = await serve(async (request, response) => {
      headers.push(request.headers["x-team"]);
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await testServer().connect(transport);
      await transport.handleRequest(request, response);
    });
    const s = await scene();
    await use(s, {
      local: stdio(0, { WHERE: "${workspaceFolder}" }),
      "my web": { url, headers: { "x-team": "blue" } },
    });
    const webTool = s.mcp.tools.map(({ declaration }) => declaration.name).find((name) => name.includes("web__shout"));
    assert.equal((await s.play(calling(webTool, { text: "hi" }))).text, "HI");
    const environment = JSON.parse((await s.play(calling("mcp__local__environment", {}))).text);
    assert.deepEqual([environment.WHERE, environment.ANTHROPIC_API_KEY, headers[0]], [s.root, undefined, "blue"]);
    assert.deepEqual(
      s.questions.map(({ kind }) => kind),
      ["mcp", "mcp"],
    );
  });

  it("lists the same bytes whichever server answers first, and after one dies and reconnects", async () => {
    const s = await scene();
    await use(s, { one: stdio(300), two: stdio(0) });
    await s.play(calling("mcp__one__die", {}), calling("mcp__one__shout", { text: "back" }));
    assert.deepEqual(
      s.logged("result").map(({ isError, text }) => isError || text),
      [true, "BACK"],
    );
    await use(s, { two: stdio(301), one: stdio(1) });
    assert.equal(s.session.status().waiting, undefined);
    await s.restart();
    await s.say("Again");
    assert.equal(new Set(s.requests.map(toolsOf)).size, 1);
  });

  it("holds back a late or changed server until a declared rewrite, and keeps a removed one declared", async () => {
    const s = await scene();
    await s.say("First");
    await use(s, { late: stdio() });
    await s.say("Second");
    assert.equal(s.session.status().waiting, "tools");
    await s.session.setModel(s.session.status().choice);
    await s.play(calling("mcp__late__grow", {}));
    await until(() => s.session.status().waiting);
    await use(s, {});
    assert.match((await s.play(calling("mcp__late__shout", { text: "hi" }))).text, /not available/);
    assert.deepEqual(s.labels, ["coldStart", "hit", "rebuild", "hit", "hit", "hit"]);
  });

  it("reports a server that does not start, and goes on", async () => {
    const s = await scene();
    await use(s, { broken: { command: "no-such-program" }, greedy: { command: "x", args: ["${ANTHROPIC_API_KEY}"] } });
    assert.deepEqual(
      s
        .logged("notice")
        .map(({ text }) => /"(\w+)" did not start: .*(ENOENT|is not set)/.exec(text)[1])
        .sort(),
      ["broken", "greedy"],
    );
    assert.equal(await s.say("Hello"), "end");
  });

  it("reads a file as people save it, and names the line of a fault", async () => {
    const s = await scene({
      files: {
        "saved.json": '\uFEFF// mine\r\n{"servers": {"a": {"type": "stdio", "command": "x",},},}\r\n\r\n',
        "faulty.json": '{\n"servers": {\n"a" {}}}',
      },
    });
    assert.deepEqual(
      (await readServers(s.root, "saved.json", s.root)).map(({ name, command }) => [name, command]),
      [["a", "x"]],
    );
    await assert.rejects(readServers(s.root, "faulty.json", s.root), /faulty\.json, line 3: ColonExpected/);
  });
});
