import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { BUILT_ENTRY } from "../../simulator/headless-client.ts";
import { prose } from "../../simulator/samples.ts";
import { assertExtends } from "../support/audit.ts";
import { headless, textOf } from "../support/headless.ts";
import { calling, editing, held, reading, running, scene } from "../support/scene.ts";
import { until } from "../support/until.ts";

describe("the headless entry", () => {
  it("runs a conversation with permissions, compacts, and goes on warm in a new process", async () => {
    const s = await scene({ files: { "a.txt": `one\n${prose(9000)}` } });
    const first = await headless(s);
    s.replies.push(
      reading("a.txt"),
      editing("a.txt", "one\n", "two\n"),
      running("head -1 a.txt"),
      calling("search", { pattern: "^two" }),
    );
    assert.equal(await first.say("Change it"), "end_turn");
    assert.deepEqual(
      first.permissions.map(({ toolCall }) => toolCall.title),
      ["Edit a.txt", "head -1 a.txt"],
    );
    assert.match(s.prompt, /\ntwo\n+a\.txt:1: two$/);
    await first.say("/compact the edit");
    assert.deepEqual([s.last.kind, s.last.raw.includes("focus on: the edit")], ["fork", true]);
    await first.say("Next");
    assert.match(textOf(first), /Done\.\s+Compacted from/);
    const before = s.last;
    await first.end();

    const second = await headless(s, first);
    assert.equal(textOf(second, "user_message_chunk"), "Change itNext");
    await second.say("Last");
    assertExtends(before, s.last);
    assert.equal(s.last.bill.read, before.bill.prompt);
  });

  it("cancels, and asks about a runaway turn as a permission request", async () => {
    const s = await scene();
    const client = await headless(s);
    const slow = held({ text: prose(400) });
    s.replies.push(slow.reply, ...Array(5).fill(reading("missing.txt")));
    const turn = client.say("Go");
    await until(() => slow.started);
    await client.cancel();
    assert.equal(await turn, "cancelled");
    client.choice = "reject";
    await client.say("Again");
    assert.deepEqual([client.permissions[0].toolCall.title, s.replies.length], ["Keep going?", 1]);
  });

  it("refuses a conversation that a live process has, and takes over a killed one's at once", async () => {
    const s = await scene();
    const owner = await headless(s);
    await owner.say("Mine");
    await assert.rejects(headless(s, owner), /open in another process/);
    await owner.end("SIGKILL");
    assert.equal(await (await headless(s, owner)).say("Mine now"), "end_turn");
  });

  it("gives a clear error when the log cannot grow, and loses nothing", async () => {
    const s = await scene();
    const limited = await headless(s, {
      command: ["bash", "-c", 'ulimit -f 16; trap "" XFSZ; exec "$@"', "-", ...BUILT_ENTRY],
    });
    await limited.say("First");
    await assert.rejects(limited.say(prose(20_000)), /cannot save to .*size limit\. What was saved before is intact/);
    await limited.end();
    await (await headless(s, limited)).say("Second");
    assert.match(s.prompt, /First\nDone\.\nSecond$/);
  });

  it("names what is wrong with its arguments", async () => {
    const s = await scene({ files: { "settings.json": '\uFEFF{ // mine\r\n"simmer.compaction.tail": "long",\r\n}' } });
    for (const [args, message] of [
      [["--provider", "acme"], /simmer\.provider is not valid/],
      [["--provider", "ollama"], /no default model/],
      [["--settings", join(s.root, "settings.json")], /simmer\.compaction\.tail is not valid/],
    ]) {
      const { status, stderr } = spawnSync(BUILT_ENTRY[0], [BUILT_ENTRY[1], ...args], { encoding: "utf8" });
      assert.equal(status, 2);
      assert.match(stderr, message);
    }
  });
});
