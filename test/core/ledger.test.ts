import assert from "node:assert/strict";
import { LEDGER_FORMATS } from "../../src/cache/export.ts";
import { firstChange } from "../../src/cache/fingerprint.ts";
import { contextParts } from "../../src/cache/size.ts";
import { receiptsOf } from "../../src/cache/receipts.ts";
import { totalsOf } from "../../src/cache/totals.ts";
import { cacheSummaryOf } from "../../src/presenter/cache-summary.ts";
import { Presenter } from "../../src/presenter/presenter.ts";
import { Scene, calling, MINUTE, scene } from "../support/scene.ts";
import { assertClose } from "../support/audit.ts";
import { afterTest } from "../support/hooks.ts";

describe("the ledger", () => {
  it("equals the bill and labels each event, through a restart, an idle miss, a switch, a failed fork and two compactions", async () => {
    const s = await scene({ settings: { model: "claude-sonnet-5", "compaction.coldWorkingSize": 40_000 } });
    await s.grow(24_000, 8000);
    await s.restart();
    await s.say("After the restart");
    await s.idle(74 * MINUTE);
    await s.say("After lunch");
    await s.session.compact();
    await s.grow(24_000, 8000);
    await s.session.setModel({ provider: "openai", model: "gpt-6.2-sol", effort: "default" });
    await s.say("On another model");
    s.summaries.push(calling("read", { path: "a" }));
    await s.session.compact();
    await s.grow(4000);
    await s.restart();

    const { entries } = s.ledger;
    assert.equal(
      s.labels.join(" "),
      "coldStart hit hit hit hit miss fork rebuild hit hit hit rebuild fork standalone rebuild hit hit",
    );
    assert.deepEqual(
      entries.map(({ usage: { read, write, longWrite, plain, output } }) => ({
        prompt: read + write + longWrite + plain,
        output,
        read,
        write,
        longWrite,
      })),
      s.requests.map(({ bill }) => bill),
    );
    assert.match(entries[5].sentence, /^Idle 74 min, past the 1-hour cache: 26k tokens written again, \$0\.10\.$/);
    assert.match(entries[11].sentence, /^Rebuild after a change of model/);

    const totals = totalsOf(entries);
    const uncachedUsd = s.requests.reduce(
      (usd, { bill, model }) => usd + (bill.prompt * model.input + bill.output * model.output) / 1e6,
      0,
    );
    assertClose(totals.spentUsd, s.simulator.usd);
    assertClose(totals.savedUsd, uncachedUsd - s.simulator.usd);
    assert.deepEqual([totals.misses, totals.recomputed, totals.naive.misses], [1, s.requests[4].bill.prompt, 10]);

    const [forked, standalone] = receiptsOf(s.conversation.records, s.ledger);
    assert.deepEqual(
      [forked.route, forked.predictedRead, forked.actualRead],
      ["fork", s.requests[5].bill.prompt, s.requests[6].bill.read],
    );
    assertClose(forked.summaryUsd, s.requests[6].usd);
    assertClose(standalone.summaryUsd, s.requests[12].usd + s.requests[13].usd);
    assert.ok(Math.abs(standalone.otherRouteUsd / s.requests[12].usd - 1) < 0.2);
    assert.ok(forked.otherRouteUsd > 5 * forked.summaryUsd && forked.rebuildUsd > 0 && forked.stepsToPayBack > 0);
  });

  it("blames the provider for a dropped prefix, in the vendor's own words where it has any", async () => {
    const s = await scene();
    await s.grow(8000);
    s.simulator.cache.clear();
    const tamper = (events) => (
      Object.assign(events[0].message, { diagnostics: { cache_miss_reason: { type: "previous_message_not_found" } } }),
      events
    );
    await s.play({ text: "Done.", tamper });
    assert.match(
      s.ledger.entries.at(-1).sentence,
      /^The provider dropped an intact prefix \(it reports previous message not found\)/,
    );
  });

  it("records an undeclared break as a miss with its place", async () => {
    const s = await new Scene({}).start();
    afterTest(() => s.stop());
    await s.grow(8000);
    const { messages } = s.conversation.state.projection;
    messages[7] = { ...messages[7], text: "Tampered with." };
    await s.say("Go on");
    assert.match(s.ledger.entries.at(-1).sentence, /^Changed without a declared rewrite: one of messages 7 to 8/);
    const { prompt, state } = s.conversation;
    const changed = (change) =>
      firstChange({ ...prompt, head: { ...prompt.head, ...change } }, [state.trail.parent.request.fingerprint]);
    assert.deepEqual([{ tools: [] }, { system: "" }, { model: "x" }, {}].map(changed), [
      "the tools",
      "the system prompt",
      "the model or its settings",
      undefined,
    ]);
  });

  it("estimates the other retention's bill to within 3% of a real run", async () => {
    const bills = {};
    for (const retention of ["long", "short"]) {
      const s = await new Scene({
        settings: { "cache.retention": retention, "compaction.coldWorkingSize": 40_000 },
      }).start();
      try {
        for (const minutes of [1, 10, 2, 45, 3]) {
          await s.grow(6000);
          await s.idle(minutes * MINUTE);
        }
        await s.say("Last");
        bills[retention] = {
          usd: s.simulator.usd,
          other: cacheSummaryOf(new Presenter(s.session), "").otherRetentions.findLast(
            (one) => one.retention !== "auto" && one.retention !== retention,
          ).usd,
        };
      } finally {
        await s.stop();
      }
    }
    assert.ok(
      Math.abs(bills.long.other / bills.short.usd - 1) < 0.03 &&
        Math.abs(bills.short.other / bills.long.usd - 1) < 0.03,
      JSON.stringify(bills),
    );
  });

  it("splits the context into parts that add up to the prompt", async () => {
    const s = await scene();
    await s.grow(6000);
    await s.session.compact();
    await s.grow(6000);
    const parts = Object.values(contextParts(s.session.forecast()));
    assert.ok(parts.every((tokens) => tokens > 0));
    assert.ok(Math.abs(parts.reduce((sum, tokens) => sum + tokens) / s.last.bill.prompt - 1) < 0.02);
  });

  it("exports as JSON, and as CSV in which no cell is a formula", async () => {
    const s = await scene({ settings: { provider: "vllm", model: '=HYPERLINK("x",1)' } });
    await s.say("Hello");
    assert.equal(JSON.parse(LEDGER_FORMATS.json(s.ledger.entries))[0].plain, s.last.bill.prompt);
    assert.match(LEDGER_FORMATS.csv(s.ledger.entries), /coldStart,"'=HYPERLINK\(""x"",1\)",0/);
  });
});
