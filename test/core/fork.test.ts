import assert from "node:assert/strict";
import { png, prose } from "../../simulator/samples.ts";
import { checkGate } from "../../src/compaction/gate.ts";
import { call, held, MINUTE, reading, scene, SUMMARY, windowOf } from "../support/scene.ts";
import { until } from "../support/until.ts";

const withoutMarkers = (raw) =>
  JSON.parse(raw, (key, value) => (key === "cache_control" || key === "diagnostics" ? undefined : value));

async function grown(options = {}, tokens = 12_000) {
  const s = await scene(options);
  await s.grow(tokens);
  return s;
}

function gateOf({ session, services, settings }) {
  const forecast = session.forecast();
  const model = settings["compaction.summaryModel"] || forecast.model.id;
  return checkGate(forecast, services.models.describe({ provider: forecast.model.provider, model }));
}

describe("the fork", () => {
  it("is the last request's body and headers plus one user message", async () => {
    const s = await scene({ files: { "a.txt": prose(20_000) }, settings: { effort: "high" } });
    s.replies.push({ thinking: "Hm.", ...reading("a.txt") });
    await s.say("Look", { images: [png(20, 20)] });
    const chat = s.last;
    await s.session.compact("the parser");
    const fork = withoutMarkers(s.last.raw);
    const instruction = fork.messages.pop();
    assert.equal(JSON.stringify(fork), JSON.stringify(withoutMarkers(chat.raw)));
    assert.deepEqual({ ...s.last.headers, "content-length": 0 }, { ...chat.headers, "content-length": 0 });
    assert.equal(instruction.role, "user");
    assert.match(
      instruction.content[0].text,
      /<summary><\/summary> tags\. Do not call any tool[^]*focus on: the parser/,
    );
    assert.doesNotMatch(instruction.content[0].text, /reasoning|thinking/i);
  });

  it("reads all that was written at an hour, and writes only its instruction, at five minutes", async () => {
    const s = await grown();
    const chat = s.last;
    await s.session.compact();
    const { read, write, longWrite, prompt } = s.last.bill;
    assert.deepEqual(
      { read, write, longWrite },
      { read: chat.bill.prompt, write: prompt - chat.bill.prompt, longWrite: 0 },
    );
  });

  it("leaves the last reply whole as the tail, and the rebuild still reads tools and system", async () => {
    const s = await grown();
    await s.play({ text: "Shall I delete it?" });
    await s.session.compact();
    await s.say("Yes");
    assert.match(s.prompt, /in brief[^]*Shall I delete it\?\nYes$/);
    assert.doesNotMatch(s.prompt, /filler\/1\.txt\n\w/);
    assert.ok(s.last.bill.read > 1000 && s.last.bill.prompt < 4000);
    assert.deepEqual(s.labels.slice(-2), ["fork", "rebuild"]);
  });
});

describe("the gate", () => {
  async function assertStandalone(s, condition, reason) {
    assert.equal(gateOf(s).failed, condition);
    await s.session.compact();
    assert.equal(s.last.kind, "standalone");
    assert.ok(!s.kinds.includes("fork"));
    assert.match(s.logged("summary")[0].reason, reason);
  }

  it("refuses another summary model", async () => {
    const s = await grown({ settings: { "compaction.summaryModel": "claude-haiku-4-5" } });
    await assertStandalone(s, "sameRequest", /claude-haiku-4-5, has no share in the cache/);
    assert.equal(JSON.parse(s.last.raw).model, "claude-haiku-4-5");
  });

  it("refuses changed thinking settings", async () => {
    const s = await grown();
    await s.session.setModel({ ...s.session.status().choice, effort: "low" });
    await assertStandalone(s, "sameRequest", /the model or its settings changed/);
  });

  it("refuses where caching is off", async () => {
    const s = await grown({ settings: { "cache.retention": "off" } });
    await assertStandalone(s, "caching", /switched off/);
    assert.ok(s.requests.every(({ raw }) => !raw.includes("cache_control")));
  });

  it("refuses where no prompt size was reported", async () => {
    const s = await grown({ settings: { provider: "deepseek", model: "deepseek-flash" } });
    await s.play({ text: "Done.", tamper: (events) => events.slice(0, -1) });
    await assertStandalone(s, "caching", /no prompt size/);
  });

  it("refuses from 90% of the lifetime, counted from the request's start", async () => {
    const s = await grown();
    await s.play(() => (s.clock.jump(10 * MINUTE), { text: "A slow reply." }));
    s.clock.jump(43.5 * MINUTE);
    assert.equal(gateOf(s).failed, undefined);
    s.clock.jump(0.6 * MINUTE);
    await assertStandalone(s, "warm", /1-hour cache was last used 54 min ago/);
  });

  it("passes an endpoint of unknown caching for five minutes, and a local server for ever", async () => {
    const s = await grown({ settings: { provider: "dashscope", model: "mystery" } });
    assert.equal(gateOf(s).failed, undefined);
    s.clock.jump(4.6 * MINUTE);
    assert.equal(gateOf(s).failed, "warm");
    await s.session.setModel({ provider: "vllm", model: "mystery", effort: "default" });
    await s.grow(2000);
    s.clock.jump(1000 * MINUTE);
    assert.equal(gateOf(s).failed, undefined);
  });

  it("refuses where the summary would not fit the window", async () => {
    const s = await grown(windowOf(32_000, { "compaction.trigger": "off" }), 28_000);
    await assertStandalone(s, "fits", /no room for a summary/);
  });

  it("refuses where images make a fork the dearer route", async () => {
    const s = await scene({ settings: { model: "claude-sonnet-5" } });
    await s.say("Look", { images: Array.from({ length: 18 }, (_, shade) => png(1280, 840, shade)) });
    await s.say("And now?");
    await assertStandalone(s, "cheaper", /would cost more/);
    assert.match(s.prompt, /\[Image, 1280x840: left out\]/);
  });
});

describe("the chain", () => {
  const rejected = { error: { status: 400, message: "no" } };

  for (const [flaw, reply] of Object.entries({
    "called a tool": { ...SUMMARY, calls: [call("shell", { command: "touch ran" })] },
    "was empty": { text: "<summary> </summary>" },
    "was refused": { stop: "refusal" },
    "was cut off": { ...SUMMARY, stop: "length" },
    "had no closed <summary>": { text: "<summary>Half of" },
    "was no smaller": { text: `<summary>${prose(80_000)}</summary>` },
    "was rejected": rejected,
  })) {
    it(`tries one standalone summary after a fork that ${flaw}, and bills both`, async () => {
      const s = await grown();
      s.summaries.push(reply);
      assert.equal(await s.session.compact(), "written");
      assert.deepEqual(s.kinds.slice(-2), ["fork", "standalone"]);
      assert.ok(s.logged("summary")[0].reason.includes(flaw));
      assert.ok(Math.abs(s.conversation.spentUsd - s.simulator.usd) < 1e-9);
      assert.deepEqual(s.questions, []);
    });
  }

  it("sends a standalone summary with no tools and no cache writes", async () => {
    const s = await grown();
    s.summaries.push(rejected);
    await s.session.compact();
    const body = JSON.parse(s.last.raw);
    assert.deepEqual([body.tools, body.messages.length, s.last.raw.includes("cache_control")], [undefined, 1, false]);
  });

  it("keeps the history and tells the user when both fail and there is room", async () => {
    const s = await grown();
    s.summaries.push(rejected, { text: "No tags." });
    assert.equal(await s.session.compact(), "failed");
    assert.match(s.logged("summaryFailed")[0].reason, /forked summary was rejected.*standalone summary had no closed/);
    await s.say("Go on");
    assert.equal(s.labels.at(-1), "hit");
  });

  it("opens a fresh window, with no third request, when both fail and the window is full", async () => {
    const s = await scene(windowOf(32_000, { "compaction.trigger": "limit" }));
    await s.say("Never touch the lockfile.");
    s.summaries.push(rejected, rejected);
    await s.grow(26_000);
    assert.deepEqual(
      s.kinds.filter((kind) => kind !== "chat"),
      ["fork", "standalone"],
    );
    assert.equal(s.logged("summary")[0].route, "fresh");
    assert.match(s.prompt, /could not be condensed[^]*Never touch the lockfile\./);
  });

  it("retries a passing fault and then pauses, with no fallback and the history intact", async () => {
    const s = await grown();
    s.summaries.push(...Array(6).fill({ error: { status: 529, message: "Overloaded", retryAfter: 0 } }));
    await assert.rejects(s.session.compact(), /overloaded/);
    s.summaries.push({ error: { status: 401, message: "invalid x-api-key" } });
    await assert.rejects(s.session.compact(), /API key/);
    assert.deepEqual(
      s.kinds.filter((kind) => kind !== "chat"),
      Array(7).fill("fork"),
    );
    await s.say("Go on");
    assert.equal(s.labels.at(-1), "hit");
  });

  for (const route of ["fork", "standalone"]) {
    it(`falls back on nothing when a ${route} summary is cancelled, and bills what it read`, async () => {
      const s = await grown();
      const slow = held({ text: `<summary>${prose(2000)}</summary>` });
      s.summaries.push(...(route === "fork" ? [] : [rejected]), slow.reply);
      const cancel = new AbortController();
      const compacting = s.session.compact(undefined, cancel.signal);
      await until(() => slow.started);
      await new Promise((resolve) => setTimeout(resolve, 100));
      cancel.abort();
      assert.equal(await compacting, "cancelled");
      assert.equal(s.last.kind, route);
      assert.deepEqual([s.logged("checkpoint"), s.logged("summaryFailed")], [[], []]);
      assert.ok(s.logged("response").at(-1).usd > 0);
    });
  }

  it("sends nothing for a conversation with nothing in it", async () => {
    const s = await scene();
    assert.equal(await s.session.compact(), "nothing");
    assert.deepEqual(s.requests, []);
  });

  for (const [outcome, replies] of Object.entries({
    succeeds: [SUMMARY],
    fails: [{ text: "No tags here at all." }, rejected],
    "is cancelled": [SUMMARY],
  })) {
    it(`sends messages queued during a slow summary that ${outcome} once each, in order`, async () => {
      const s = await grown();
      const slow = held(replies[0]);
      s.summaries.push(slow.reply, ...replies.slice(1));
      const compacting = s.session.compact();
      await until(() => slow.started);
      const turns = [];
      for (const text of ["Queued one", "Queued two"]) {
        await s.session.enqueue({ text });
        turns.push(s.session.resume());
      }
      await (outcome === "is cancelled" ? s.session.stop() : slow.release());
      await Promise.all([compacting, ...turns]);
      assert.equal(s.conversation.queue.size, outcome === "is cancelled" ? 2 : 0);
      await s.session.resume();
      assert.deepEqual(s.prompt.match(/Queued \w+/g), ["Queued one", "Queued two"]);
      assert.equal(s.requests.filter(({ raw }) => raw.includes("Queued one")).length, 1);
    });
  }
});
