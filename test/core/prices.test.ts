// A quote is held against what the simulator then bills. SIMMER_RUNS and SIMMER_SEED choose the random conversations.
import assert from "node:assert/strict";
import fc from "fast-check";
import { priceOf } from "../../simulator/models.ts";
import { prose } from "../../simulator/samples.ts";
import { LEDGER_FORMATS } from "../../src/cache/export.ts";
import { receiptsOf } from "../../src/cache/receipts.ts";
import { cacheSummaryOf } from "../../src/presenter/cache-summary.ts";
import { chatStatusOf } from "../../src/presenter/chat-status.ts";
import { noticeOf } from "../../src/presenter/notices.ts";
import { Presenter } from "../../src/presenter/presenter.ts";
import { coldNoticeOf, switchNotice } from "../../src/presenter/quotes.ts";
import { assertClose } from "../support/audit.ts";
import { cleanUp } from "../support/hooks.ts";
import { held, MINUTE, reading, running, scene, SUMMARY } from "../support/scene.ts";
import { until } from "../support/until.ts";

const WINDOW = { banner: "", costSettings: [], lacksKey: () => false, troubledServers: [] };

const presenterOf = (s, views = []) => new Presenter(s.session, { views });
const notices = (s) => s.conversation.records.flatMap((record) => noticeOf(record)?.text ?? []);
const inputUsd = ({ model, bill }) => priceOf(model, { ...bill, output: 0 });
const dollarsIn = (text) => Number(/\$(\d+\.\d+)/.exec(text)[1]);

/** No quote can know the message that is yet to be typed, nor how a provider frames it. */
const UNTYPED_TOKENS = 80;

function assertTrue(quotedUsd, request) {
  const billed = inputUsd(request);
  const untyped = priceOf(request.model, {
    prompt: UNTYPED_TOKENS,
    longWrite: UNTYPED_TOKENS,
    read: 0,
    write: 0,
    output: 0,
  });
  assert.ok(
    Math.abs(quotedUsd - billed) <= Math.max(0.1 * billed, untyped),
    `quoted ${quotedUsd}, billed ${billed} for ${JSON.stringify(request.bill)}`,
  );
}

async function sayAtPrice(s, usd = s.session.quote().usd) {
  const sent = s.requests.length;
  await s.say(`On, ${sent}.`);
  assertTrue(
    usd,
    s.requests.slice(sent).find(({ kind }) => kind === "chat"),
  );
}

async function grown(tokens, settings = {}, options = {}) {
  const s = await scene({ settings: { model: "claude-sonnet-5", ...settings }, ...options });
  await s.grow(tokens, 5000);
  return s;
}

describe("a quoted price", () => {
  const choice = fc
    .record({
      model: fc.constantFrom("claude-sonnet-5-6", "claude-sonnet-5", "claude-haiku-4-5", "gpt-6.2-sol"),
      effort: fc.constantFrom("default", "default", "low"),
    })
    .map((one) => ({ ...one, provider: one.model.startsWith("gpt") ? "openai" : "anthropic" }));
  const retention = fc.constantFrom("long", "long", "auto", "short", "off");
  const action = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({ type: fc.constant("grow"), steps: fc.integer({ min: 1, max: 8 }), thinks: fc.boolean() }),
    },
    {
      weight: 3,
      arbitrary: fc.record({ type: fc.constantFrom("idle", "sleep"), minutes: fc.constantFrom(2, 7, 20, 41, 70, 200) }),
    },
    { weight: 3, arbitrary: fc.record({ type: fc.constantFrom("compact", "undo", "rewind", "restart", "keepAll") }) },
    { weight: 1, arbitrary: fc.record({ type: fc.constant("switch"), choice }) },
    { weight: 1, arbitrary: fc.record({ type: fc.constant("retain"), retention, isNow: fc.boolean() }) },
  );
  const plan = fc.record({
    choice,
    retention,
    charactersPerToken: fc.constantFrom(2.3, 4),
    rounds: fc.array(fc.array(action, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 6, size: "max" }),
  });

  async function play({ choice, retention, charactersPerToken, rounds }) {
    const sizes = { "compaction.warmWorkingSize": 30_000, "compaction.coldWorkingSize": 15_000 };
    const s = await scene({ charactersPerToken, settings: { ...choice, ...sizes, "cache.retention": retention } });
    let files = 0;
    const switchTo = async (next) => {
      const before = s.session.quote({ choice: next });
      await s.session.setModel(next);
      await sayAtPrice(s, before.usd);
    };
    const ACTIONS = {
      grow({ steps, thinks }) {
        const names = Array.from({ length: steps }, () => `${++files}.txt`);
        s.write(Object.fromEntries(names.map((name) => [name, prose(12_000, files)])));
        return s.play(
          ...names.map((name) => ({ ...reading(name), text: prose(800), ...(thinks && { thinking: prose(800) }) })),
        );
      },
      idle: ({ minutes }) => s.idle(minutes * MINUTE),
      sleep: ({ minutes }) => s.clock.jump(minutes * MINUTE),
      compact: () => s.session.compact(),
      undo: () => s.conversation.state.compactions.checkpoints.length > 0 && s.session.undoCompaction(),
      rewind() {
        const messages = s.conversation.state.work.userMessages;
        return messages.length > 1 && s.session.rewind(messages.at(-1).id);
      },
      restart: () => s.restart(),
      keepAll: () => s.session.keepFullContext(true),
      switch: ({ choice }) => switchTo(choice),
      retain({ retention, isNow }) {
        s.settings = { ...s.settings, "cache.retention": retention };
        return isNow && switchTo(s.session.status().choice);
      },
    };
    await ACTIONS.grow({ steps: 3 });
    for (const actions of rounds) {
      for (const next of actions) {
        await ACTIONS[next.type](next);
        await s.settle();
      }
      await sayAtPrice(s);
      await s.settle();
    }
  }

  it("is within 10% of the bill, through undo, pruning, expiry, and changes of model and retention", async () => {
    const { SIMMER_RUNS = 60, SIMMER_SEED = 1 } = process.env;
    const property = fc.asyncProperty(plan, (one) => play(one).finally(cleanUp));
    await fc.assert(property, { numRuns: Number(SIMMER_RUNS), seed: Number(SIMMER_SEED), includeErrorInReport: true });
  }).timeout(0);

  it("counts on the cache after an undo, however long the way back", async () => {
    const s = await grown(30_000);
    await s.session.compact();
    await s.grow(6000, 200);
    await s.session.undoCompaction();
    const { advice, receipts } = cacheSummaryOf(presenterOf(s), "");
    await sayAtPrice(s, dollarsIn(advice));
    assert.ok(s.last.bill.read > 30_000);
    assert.equal(receipts[0].isUndone, true);
    await s.grow(8000, 200);
    assert.equal(receiptsOf(s.conversation.records, s.ledger)[0].stepsToPayBack, undefined);
  });

  it("takes in a retention that waits for the cache to expire, and the miss is listed", async () => {
    const s = await grown(20_000, { "cache.retention": "short" });
    s.settings = { ...s.settings, "cache.retention": "long" };
    s.clock.jump(30 * MINUTE);
    await sayAtPrice(s, dollarsIn(coldNoticeOf(s.session, s.session.forecast()).text));
    assert.ok(s.last.bill.longWrite > 20_000);
    assert.match(s.ledger.entries.at(-1).sentence, /^Idle 30 min, past the 5-minute cache: 2\dk tokens written again/);
    assert.deepEqual(notices(s), ["The cache's retention is now long."]);
  });

  it("is at the lower step where pruning takes the prompt below it", async () => {
    const s = await grown(120_000, { model: "claude-haiku-5-5", "compaction.trigger": "off" });
    s.clock.jump(120 * MINUTE);
    await sayAtPrice(s);
    assert.ok(s.last.bill.prompt < 100_000);
  });

  it("is shown while an approval outlasts the cache", async () => {
    const s = await grown(40_000, { "compaction.whenIdle": false });
    let cold;
    s.answer = () => {
      s.clock.jump(90 * MINUTE);
      cold = chatStatusOf(presenterOf(s, [{}]), WINDOW).cold;
      return { allowed: true };
    };
    await s.play(running("touch a"));
    assert.match(cold.text, /^The cache is cold\. The next step sends the history without old tool output/);
    assertTrue(dollarsIn(cold.text), s.last);
  });

  it("says that a smaller model will compact first", async () => {
    const s = await grown(26_000, { models: { "claude-haiku-4-5": { window: 8000 } } });
    const text = switchNotice(s.session, { provider: "anthropic", model: "claude-haiku-4-5", effort: "default" });
    assert.match(text, /^The next request does not fit the window, so Simmer compacts it first/);
  });
});

describe("what is finished", () => {
  it("shows its bill on a compaction's card, and one estimate on its receipt", async () => {
    const s = await grown(30_000);
    await s.session.compact();
    const card = presenterOf(s).transcript.start().rows.at(-1);
    assertClose(card.usd, s.last.usd);
    assert.equal(card.reason, undefined);
    assert.equal(receiptsOf(s.conversation.records, s.ledger)[0].reason, undefined);
  });

  it("lists a pause as a miss, though the history was pruned", async () => {
    const s = await grown(50_000, { "compaction.whenIdle": false });
    await s.idle(80 * MINUTE);
    await s.say("Back");
    const { label, sentence, cause } = s.ledger.entries.at(-1);
    assert.deepEqual([label, cause], ["miss", "pause"]);
    assert.match(
      sentence,
      /^Idle 80 min, past the 1-hour cache: .* written again after pruning old tool output, \$0\.0\d+\.$/,
    );
  });

  it("keeps the full context for Continue too, and for one turn only", async () => {
    const s = await grown(50_000, { "compaction.whenIdle": false });
    s.replies.push({ error: { status: 401, message: "Bad key" } });
    await assert.rejects(s.say("Fails"));
    s.clock.jump(80 * MINUTE);
    s.session.keepFullContext(true);
    const { text } = coldNoticeOf(s.session, s.session.forecast());
    await s.session.resume();
    assertTrue(dollarsIn(text), s.last);
    assert.ok(s.last.bill.prompt > 50_000);
    assert.equal(s.session.status().keepsFullContext, false);
  });

  it("tells what a keep-alive cost, and never claims one that failed", async () => {
    const s = await grown(20_000, { "cache.retention": "short" });
    await s.idle(5 * MINUTE);
    assert.equal(dollarsIn(notices(s)[0]), Number(s.last.usd.toFixed(3)));
    s.simulator.stop();
    await s.idle(5 * MINUTE);
    assert.equal(notices(s).length, 2);
    assert.match(notices(s)[1], /^The cache could not be renewed/);
  });

  it("sends no keep-alive that would cross the cap", async () => {
    const s = await grown(20_000, { "cache.retention": "short" });
    s.session.setCap(s.simulator.usd + 0.006);
    await s.idle(60 * MINUTE);
    assert.deepEqual(
      s.kinds.filter((kind) => kind !== "chat"),
      ["keepAlive"],
    );
  });

  it("stops keep-alives once one is billed as a write", async () => {
    const s = await grown(20_000, { "cache.retention": "short" });
    s.simulator.cache.clear();
    await s.idle(60 * MINUTE);
    assert.deepEqual(
      s.kinds.filter((kind) => kind !== "chat"),
      ["keepAlive"],
    );
    assert.match(notices(s).join(), /^The provider had dropped the cache, and writing it again cost \$0\.0\d+/);
  });

  it("calls a cancelled summary cancelled", async () => {
    const s = await grown(20_000);
    const slow = held(SUMMARY);
    s.summaries.push(slow.reply);
    const compacting = s.session.compact();
    await until(() => slow.started);
    await s.session.stop();
    await compacting;
    assert.equal(s.labels.at(-1), "cancelled");
  });

  it("is exported under the panel's numbers, with a header even when empty", async () => {
    const s = await grown(10_000);
    const firstCells = (entries) =>
      LEDGER_FORMATS.csv(entries)
        .trim()
        .split("\n")
        .map((line) => line.split(",")[0]);
    assert.deepEqual(firstCells(s.ledger.entries), ["request", "1", "2", "3"]);
    assert.deepEqual(firstCells([]), ["request"]);
  });
});
