import assert from "node:assert/strict";
import { prose } from "../../simulator/samples.ts";
import { NO_PAUSES, oddsFrom, returnsBetween } from "../../src/cache/return-odds.ts";
import { coldNoticeOf } from "../../src/presenter/quotes.ts";
import { noticeOf } from "../../src/presenter/notices.ts";
import { held, MINUTE, reading, scene, startAnother, SUMMARY, windowOf } from "../support/scene.ts";
import { until } from "../support/until.ts";

const sideRequests = (s) => s.kinds.filter((kind) => kind !== "chat");

async function grown(tokens, settings = {}) {
  const s = await scene({ settings: { model: "claude-sonnet-5", ...settings } });
  await s.grow(tokens, 5000);
  return s;
}

/** A conversation of long replies, which no pruning shrinks, and that is short of a summary. */
async function talked(tokens, settings = {}) {
  const s = await scene({ settings: { model: "claude-sonnet-5", "compaction.warmWorkingSize": 200_000, ...settings } });
  for (let said = 0; said < tokens; said += 10_000) await s.play({ text: prose(40_000, said) });
  await s.say("That is all");
  return s;
}

const tiersOf = (s) =>
  s.requests.filter(({ kind }) => kind === "chat").map(({ blocks }) => blocks.findLast(({ marker }) => marker).marker);

describe("the policy", () => {
  it("compacts when it pays, never below the working size, and logs its numbers", async () => {
    const s = await grown(90_000);
    const [{ reason, numbers }] = s.logged("decision");
    assert.match(reason, /^Carrying 6\dk tokens costs \$0\.\d+ more at every step; compacting, about \$0\.\d+ once\.$/);
    assert.ok(numbers.tokens >= 60_000);
    assert.deepEqual(sideRequests(s), ["fork"]);
  });

  it("lets the working size follow the prices: cheaper reads mean a later summary", async () => {
    const s = await grown(120_000, { model: "claude-sonnet-5-6" });
    const [{ numbers }] = s.logged("decision");
    assert.ok(numbers.tokens > 70_000 && numbers.tokens < 100_000, String(numbers.tokens));
  });

  it("waits a step, so that an unusually large result is summarised and not written twice", async () => {
    const s = await scene({ settings: { model: "claude-sonnet-5" } });
    await s.grow(52_000);
    await s.grow(8000, 8000);
    assert.deepEqual(sideRequests(s), []);
    await s.say("On");
    await s.settle();
    await s.say("And on");
    assert.deepEqual(sideRequests(s), ["fork"]);
    assert.ok(s.last.bill.prompt < 8000);
  });

  it("keeps small, recent results word for word in the checkpoint and through a pruning", async () => {
    for (const shrink of [(s) => s.session.compact(), (s) => s.clock.jump(90 * MINUTE)]) {
      const s = await scene({
        settings: { "compaction.tail": 0 },
        files: { "old.txt": `OLD ${prose(2000)}`, "new.txt": `NEW ${prose(2000)}` },
      });
      await s.play(reading("old.txt"));
      await s.grow(30_000);
      await s.play(reading("new.txt"));
      await s.grow(5000, 5000);
      await shrink(s);
      await s.say("On");
      assert.deepEqual(s.prompt.match(/\b(OLD|NEW)\b/g), ["NEW"]);
    }
  });

  for (const status of [404, 500]) {
    it(`backs off from background summaries that fail with ${status}, and warns once`, async () => {
      const s = await scene({ settings: { "compaction.trigger": "size", "compaction.size": 20_000 } });
      s.summaries.push(...Array(200).fill({ error: { status, message: "No.", retryAfter: 0 } }));
      for (let step = 0; step < 19; step++) {
        await s.grow(2000);
        await s.settle();
      }
      const tries = s.logged("summaryFailed").map(({ tokens }) => tokens);
      assert.equal(tries.length, 3);
      assert.ok(tries[1] >= 1.25 * tries[0] && tries[2] >= 1.25 * tries[1], String(tries));
      assert.equal(s.conversation.records.map(noticeOf).filter((notice) => notice?.level === "warning").length, 1);
    });
  }

  it("carries on past the working size where reads are so cheap that compacting would not pay", async () => {
    const s = await grown(130_000, {
      provider: "deepseek",
      model: "cheap",
      models: { cheap: { window: 1e6, prices: { plain: 2, read: 0.004, output: 10 } } },
    });
    assert.deepEqual(sideRequests(s), []);
  });

  it("compacts below the working size to stay under a price step", async () => {
    const s = await grown(130_000, { model: "claude-haiku-5-5", "compaction.warmWorkingSize": 150_000 });
    assert.match(s.logged("decision")[0].reason, /close to a price step/);
    assert.ok(s.requests.every(({ bill }) => bill.prompt <= 100_000));
  });

  for (const [trigger, expected] of [
    ["size", ["fork"]],
    ["limit", []],
    ["off", []],
  ]) {
    it(`obeys the trigger "${trigger}"`, async () => {
      const s = await grown(120_000, { "compaction.trigger": trigger, "compaction.size": 70_000 });
      await s.idle(120 * MINUTE);
      assert.deepEqual(sideRequests(s), expected);
    });
  }

  it("goes on while the fork runs, and swaps it in later with all the steps between", async () => {
    const s = await scene({ settings: { "compaction.trigger": "size", "compaction.size": 10_000 } });
    const slow = held(SUMMARY);
    s.summaries.push(slow.reply);
    await s.grow(20_000);
    assert.ok(s.session.status().summarising && s.replies.length === 0);
    slow.release();
    await s.settle();
    await s.say("Go on");
    // The checkpoint keeps the last result that it stands in for.
    assert.deepEqual(s.prompt.match(/(?<=^filler\/)\d+/gm), ["4", "5", "6", "7", "8", "9", "10"]);
  });

  it("waits for a running fork only at the hard limit", async () => {
    const s = await scene(windowOf(32_000));
    const slow = held(SUMMARY);
    s.summaries.push(slow.reply);
    const growing = s.grow(28_000, 1000);
    await until(() => s.logged("decision").some(({ move }) => move === "makeRoom"));
    assert.ok(s.last.bill.prompt > 22_500);
    slow.release();
    await growing;
    assert.deepEqual(sideRequests(s), ["fork"]);
  });

  it("prunes old output when the cache is cold anyway, unless the user keeps the full context", async () => {
    const s = await grown(60_000, { "compaction.whenIdle": false, "compaction.warmWorkingSize": 120_000 });
    await s.idle(70 * MINUTE);
    await s.session.enqueue({ text: "Back, in full" });
    s.session.keepFullContext(true);
    await s.session.resume();
    assert.ok(s.last.bill.prompt > 60_000);
    await s.idle(70 * MINUTE);
    await s.say("Back again");
    assert.ok(s.last.bill.prompt < 15_000);
    assert.deepEqual(s.labels.slice(-2), ["miss", "miss"]);
  });
});

describe("idle work", () => {
  it("forks once at 80% of the lifetime, holds the summary, and drops it if the user is back in time", async () => {
    const s = await talked(90_000);
    await s.idle(47 * MINUTE);
    assert.deepEqual(sideRequests(s), []);
    await s.idle(53 * MINUTE);
    assert.deepEqual(sideRequests(s), ["fork"]);
    await s.say("Back");
    assert.deepEqual([s.labels.at(-1), s.logged("checkpoint")], ["hit", []]);
  });

  it("uses the held summary once the renewed cache has expired, also after a restart, at the price shown", async () => {
    const s = await talked(90_000);
    await s.idle(300 * MINUTE);
    await s.restart();
    const notice = coldNoticeOf(s.session, s.session.forecast());
    assert.match(notice.text, /cache is cold\. Your next message sends the summary: \d\.\dk tokens, about \$0\.0\d+/);
    assert.match(notice.fullContext, /^9\dk tokens, about \$0\.3\d$/);
    await s.say("Back");
    assert.deepEqual(sideRequests(s), ["fork"]);
    assert.ok(s.last.bill.prompt < 5000);
  });

  it("keeps the full context on request", async () => {
    const s = await talked(90_000);
    await s.idle(300 * MINUTE);
    await s.session.enqueue({ text: "Back" });
    s.session.keepFullContext(true);
    await s.session.resume();
    await s.say("And on");
    assert.ok(s.last.bill.prompt > 90_000);
  });

  for (const [why, tokens, settings, before] of [
    ["below the cold working size", 20_000],
    ["when it is switched off", 90_000, { "compaction.whenIdle": false }],
    ["where only a standalone summary is possible", 90_000, { "compaction.summaryModel": "claude-haiku-4-5" }],
    [
      "where it would not pay",
      20_000,
      {
        "compaction.coldWorkingSize": 1000,
        models: { "claude-sonnet-5": { prices: { plain: 2, read: 0.2, write: 2.5, longWrite: 4, output: 10 } } },
        "compaction.tail": 15_000,
      },
    ],
    ["on a late timer", 90_000, {}, (s) => s.clock.jump(56 * MINUTE)],
    ["once the conversation is closed", 90_000, {}, (s) => s.session.close()],
  ]) {
    it(`does nothing ${why}`, async () => {
      const s = await talked(tokens, settings);
      await before?.(s);
      await s.idle(300 * MINUTE);
      assert.deepEqual(sideRequests(s), []);
    });
  }

  it("holds no summary where pruning would shrink a cold return as well", async () => {
    const s = await grown(45_000);
    await s.idle(300 * MINUTE);
    assert.deepEqual(sideRequests(s), []);
  });

  it("does not fall back when its fork fails", async () => {
    const s = await talked(90_000);
    s.summaries.push({ text: "No tags." });
    await s.idle(300 * MINUTE);
    assert.deepEqual(sideRequests(s), ["fork"]);
  });

  for (const [change, make] of Object.entries({
    rewind: (s) => s.session.rewind(s.logged("user").at(-1).id),
    "change of model": (s) =>
      s.session.setModel({ provider: "anthropic", model: "claude-opus-5-6", effort: "default" }),
  })) {
    for (const state of ["held", "running"]) {
      it(`loses a ${state} summary to a ${change}`, async () => {
        const s = await talked(90_000);
        await s.say("One more");
        const slow = held(SUMMARY);
        s.summaries.push(state === "held" ? SUMMARY : slow.reply);
        await s.clock.pass(50 * MINUTE);
        await (state === "held" ? s.settle() : until(() => slow.started));
        await make(s);
        slow.release();
        s.clock.jump(300 * MINUTE);
        await s.say("Back");
        assert.deepEqual([sideRequests(s), s.logged("checkpoint")], [["fork"], []]);
      });
    }
  }
});

describe("retention", () => {
  it("short: writes at five minutes, and bridges a pause with a bounded number of keep-alives", async () => {
    const s = await grown(20_000, { "cache.retention": "short" });
    await s.idle(13 * MINUTE);
    await s.say("Back");
    assert.deepEqual(s.labels.slice(-4), ["keepAlive", "keepAlive", "keepAlive", "hit"]);
    await s.idle(600 * MINUTE);
    assert.ok(sideRequests(s).length <= 3 + 8);
    assert.ok(s.requests.every(({ bill }) => bill.longWrite === 0));
  });

  it("long: degrades on a model without a long tier", async () => {
    const s = await grown(5000, { provider: "dashscope", model: "qwen-plus" });
    assert.match(s.last.raw, /"cache_control":\{"type":"ephemeral"\}/);
  });

  it("long: writes for five minutes what a summary is about to discard, and the rest outlasts a pause", async () => {
    const s = await scene({ settings: { model: "claude-sonnet-5", "compaction.whenIdle": false } });
    await s.grow(54_000);
    assert.match(tiersOf(s).join(" "), /^(long ){18,}(short ?){2,9}$/);
    await s.idle(30 * MINUTE);
    await s.say("Back");
    assert.ok(s.last.bill.read > 38_000);
    await s.grow(16_000);
    await s.settle();
    await s.say("After the summary");
    assert.deepEqual([s.logged("checkpoint").length, tiersOf(s).at(-1)], [1, "long"]);
  });

  it("long: goes back to the hour when the summary fails", async () => {
    const s = await scene({ settings: { model: "claude-sonnet-5" } });
    s.summaries.push({ text: "No tags." }, { text: "No tags." });
    await s.grow(60_000);
    await s.settle();
    await s.say("On");
    assert.deepEqual([s.logged("summaryFailed").length, tiersOf(s).at(-1)], [1, "long"]);
  });

  it("auto: writes for five minutes, until this user's pauses make the hour cheaper, in later conversations too", async () => {
    const s = await grown(5000, { "cache.retention": "auto" });
    for (let turn = 0; turn < 12; turn++) {
      await s.idle(50 * MINUTE);
      await s.say("Back");
    }
    assert.match(tiersOf(s).join(" "), /^(short ){3,}(long ?){2,}$/);
    await startAnother(s);
    await s.settle();
    await s.say("Another conversation");
    assert.equal(tiersOf(s).at(-1), "long");
  });

  it("starts from the odds of recorded conversations", () => {
    const stillAway = oddsFrom(NO_PAUSES);
    const percent = (minutes, from, until) =>
      Math.round(100 * returnsBetween(stillAway, minutes * MINUTE, from * MINUTE, until * MINUTE));
    const never = (minutes) => 100 - percent(minutes, minutes, Infinity);
    const fitted = [percent(4, 4, 8), percent(16, 16, 20), never(4), never(16), never(48)];
    [33, 8, 19, 44, 68].forEach((recorded, index) =>
      assert.ok(Math.abs(fitted[index] - recorded) <= 3, String(fitted)),
    );
  });

  it("renews OpenAI's 30 minutes with a request for no output", async () => {
    const s = await grown(15_000, { provider: "openai", model: "gpt-6.2-sol" });
    await s.idle(45 * MINUTE);
    assert.equal(JSON.parse(s.last.raw).prompt_cache_options.prewarm, true);
    await s.say("Back");
    assert.deepEqual(s.labels.slice(-3), ["hit", "keepAlive", "hit"]);
  });

  it("buys OpenAI's 12 hours only after pauses that keep outliving the 30 minutes", async () => {
    const s = await grown(5000, { provider: "openai", model: "gpt-6.2-sol", "compaction.whenIdle": false });
    for (let turn = 0; turn < 10; turn++) {
      await s.idle(60 * MINUTE);
      await s.say("Back");
    }
    assert.match(s.labels.slice(2).join(" "), /^(miss ){3,8}(hit ?)+$/);
    assert.equal(
      s.requests.findIndex(({ bill }) => bill.longWrite > 0),
      s.labels.lastIndexOf("miss"),
    );
  });
});
