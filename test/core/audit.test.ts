// The audit runs after every test. These show that it can fail, for each kind of log.
import assert from "node:assert/strict";
import { headless } from "../support/headless.ts";
import { calling, reading, scene } from "../support/scene.ts";

function assertCatchesChangeTo(s, request) {
  s.audit();
  const { blocks } = request;
  request.blocks = [{ ...blocks[0], bytes: "another prefix" }, ...blocks.slice(1)];
  assert.throws(() => s.audit(), /does not extend/);
  request.blocks = blocks;
}

describe("the audit of request bodies", () => {
  for (const fork of [false, true]) {
    it(`covers a ${fork ? "forked" : "fresh"} subagent`, async () => {
      const s = await scene({ files: { "a.txt": "alpha" } });
      await s.play(calling("task", { prompt: "Look", fork }), reading("a.txt"), { text: "Seen." });
      assertCatchesChangeTo(s, s.requests[fork ? 1 : 2]);
    });
  }

  it("covers the headless entry", async () => {
    const s = await scene();
    const client = await headless(s);
    await client.say("One");
    await client.say("Two");
    assertCatchesChangeTo(s, s.last);
  });
});
