import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { prose } from "../../simulator/samples.ts";
import { Presenter } from "../../src/presenter/presenter.ts";
import { assertClose, assertExtends } from "../support/audit.ts";
import { call, calling, editing, held, reading, scene } from "../support/scene.ts";
import { until } from "../support/until.ts";

describe("a subagent", () => {
  it("that is forked starts warm under its parent's key, with placeholders for open calls", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    await s.grow(8000);
    await s.play(
      {
        thinking: "Delegate.",
        calls: [call("task", { prompt: "Check it", fork: true }), call("read", { path: "a.txt" })],
      },
      { text: "The report." },
    );
    const [parent, child, next] = s.requests.slice(-3);
    assertExtends(parent, child);
    assert.equal(child.bill.read, parent.bill.prompt);
    assert.equal(child.headers["x-session-id"], s.conversation.id);
    assert.equal(child.raw.match(/The main agent handles this call/g).length, 2);
    assert.ok(next.raw.includes("The report.") && !next.raw.includes("You are now a subagent"));
    assert.deepEqual(s.labels.slice(-2), ["subagent", "hit"]);
  });

  it("that is fresh has its own key, log and compaction, and its cost is in the parent's ledger", async () => {
    const s = await scene({
      files: { "a.txt": prose(16_000) },
      settings: { "compaction.trigger": "size", "compaction.size": 10_000 },
    });
    s.replies.push(
      calling("task", { prompt: "Read a lot" }),
      ...s.readingCopies("a.txt", 5),
      async () => (await sleep(50), { text: "The report." }),
    );
    await s.say("The parent's secret");
    const own = s.requests.slice(1, -1);
    assert.equal(new Set(own.map(({ headers }) => headers["x-session-id"])).size, 1);
    assert.match(own[0].headers["x-session-id"], new RegExp(`^${s.conversation.id}-.+`));
    assert.ok(own.every(({ raw }) => !raw.includes("parent's secret")));
    assert.match(s.subagentLogs[0], /"type":"checkpoint"/);
    assert.deepEqual(s.logged("checkpoint"), []);
    assertClose(s.conversation.spentUsd, s.simulator.usd);
  });

  for (const [mode, text, titles] of [
    ["plan", "one", []],
    ["ask", "two", ["Subagent 1: Edit a.txt"]],
    ["acceptEdits", "two", []],
  ]) {
    it(`obeys the parent's mode, ${mode}, and not the setting`, async () => {
      const s = await scene({ files: { "a.txt": "one" }, settings: { mode: mode === "ask" ? "acceptEdits" : "ask" } });
      s.session.setMode(mode);
      await s.play(calling("task", { prompt: "Go" }), editing("a.txt", "one", "two"), { text: "Tried." });
      assert.equal(s.file("a.txt"), text);
      assert.deepEqual(
        s.questions.map(({ title }) => title),
        titles,
      );
    });
  }

  it("cannot start another, and reports the files that it changed", async () => {
    const s = await scene({ files: { "a.txt": "one" } });
    await s.play(
      calling("task", { prompt: "Go" }),
      calling("task", { prompt: "Deeper" }),
      editing("a.txt", "one", "two"),
      { text: "Changed." },
    );
    assert.match(s.subagentLogs[0], /A subagent cannot start another/);
    assert.deepEqual([s.questions[0].title, s.session.changedFiles().length], ["Subagent 1: Edit a.txt", 1]);
  });

  it("that is forked from a large parent buys no summary, and stores only its own records", async () => {
    const s = await scene({ settings: { "compaction.trigger": "limit" }, files: { "a.txt": "alpha" } });
    await s.grow(40_000, 8000);
    const forks = { calls: Array(3).fill(call("task", { prompt: "Look", fork: true })) };
    const subagent = ({ blocks }) => (blocks.at(-1).type === "result" ? { text: "Seen." } : reading("a.txt"));
    const lowerThreshold = () => (
      Object.assign(s.settings, { "compaction.trigger": "size", "compaction.size": 30_000 }),
      forks
    );
    await s.play(lowerThreshold, ...Array(6).fill(subagent));
    assert.equal(s.subagentLogs.length, 3);
    for (const log of s.subagentLogs) {
      assert.doesNotMatch(log, /"kind":"(fork|standalone)"/);
      assert.ok(log.length < 5000, `${log.length} bytes`);
    }
  });

  it("runs three at a time, and Stop ends them all", async () => {
    const s = await scene();
    s.replies.push(
      { calls: Array(5).fill(call("task", { prompt: "Wait" })) },
      ...Array(5).fill(held({ text: "word ".repeat(50) }).reply),
    );
    const turn = s.say("Go");
    await until(() => s.requests.length === 4);
    await sleep(100);
    await s.session.stop();
    assert.deepEqual([await turn, s.requests.length, s.logged("result").length], ["cancelled", 4, 5]);
  });
});

describe("a subagent's row", () => {
  const tasks = (...prompts) => ({ calls: prompts.map((prompt) => call("task", { prompt })) });
  const viewsIn = ({ transcript }) => transcript.start().rows.flatMap(({ subagent }) => subagent ?? []);

  it("has rows like the main agent's, and its cost, after a restart too", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    await s.play(tasks("Look"), reading("a.txt"), { text: "The report." });
    await s.restart();
    const presenter = new Presenter(s.session);
    const [{ name, state, usd }] = viewsIn(presenter);
    const { rows } = await presenter.subagentPage(name, 30);
    assert.deepEqual(
      rows.map(({ kind, text, subject }) => `${kind}: ${text ?? subject}`),
      ["user: Look", "tool: a.txt", "reply: The report."],
    );
    assert.match(rows[1].output, /alpha/);
    assert.equal(state, "done");
    assertClose(usd, s.requests[1].usd + s.requests[2].usd);
  });

  it("says which subagent it is, and whether that asks, waits, is done or was stopped", async () => {
    const s = await scene({ files: { "a.txt": "one" } });
    const presenter = new Presenter(s.session);
    s.answer = (_, signal) => once(signal, "abort").then(() => ({ allowed: false }));
    const byTask = ({ raw }) => {
      if (raw.includes("Job-asks")) return editing("a.txt", "one", "two");
      return raw.includes("Job-waits")
        ? { error: { status: 429, message: "Slow", retryAfter: 60 } }
        : { text: "Fine." };
    };
    s.replies.push(tasks("Job-asks", "Job-waits", "Job-ends"), byTask, byTask, byTask);
    const turn = s.say("Go");
    await until(
      () => s.questions.length === 1 && viewsIn(presenter)[1]?.wait && viewsIn(presenter)[2]?.state === "done",
    );
    assert.equal(s.questions[0].title, "Subagent 1: Edit a.txt");
    assert.equal(viewsIn(presenter)[0].state, "needsYou");
    assert.match(viewsIn(presenter)[1].wait, /^Rate limited/);
    await s.session.stop();
    await turn;
    assert.deepEqual(
      viewsIn(presenter).map(({ state }) => state),
      ["cancelled", "cancelled", "done"],
    );
  });
});
