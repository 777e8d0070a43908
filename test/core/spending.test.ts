import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../../bench/play.ts";
import { buildWorkload, SHAPES } from "../../bench/workload.ts";
import { writeFiles } from "../../simulator/rig.ts";
import { Ledger } from "../../src/cache/ledger.ts";
import { NO_PAUSES, oddsFrom } from "../../src/cache/return-odds.ts";
import { claudeCodeReport } from "../../src/presenter/claude-code-report.ts";
import { spendingReport } from "../../src/presenter/spending-report.ts";
import { Sessions } from "../../src/session/sessions.ts";
import { retentionsIn, runsIn } from "../../src/spending/account.ts";
import { gatherAccounts } from "../../src/spending/accounts.ts";
import { billsByRetention, replayUsd } from "../../src/spending/replay.ts";
import { assertClose } from "../support/audit.ts";
import { EVENTFUL, jsonl, reply } from "../support/claude-logs.ts";
import { cleanUp } from "../support/hooks.ts";
import { calling, MINUTE, scene, startAnother } from "../support/scene.ts";

const DAY = 24 * 60 * MINUTE;

async function reportOf(s, days, timeZone) {
  let last;
  for await (const gathered of gatherAccounts([s.store.folder, join(s.folder, "none")])) last = gathered;
  return spendingReport(last, s.services, { days, timeZone, now: Date.now(), ownStore: s.store.folder });
}

describe("spending", () => {
  it("adds up to the bill by day, model and workspace, with subagents and without a branch's inheritance", async () => {
    const s = await scene();
    await s.grow(8000);
    await s.play(calling("task", { prompt: "Help" }));
    const firstDayUsd = s.simulator.usd;
    s.clock.jump(10 * DAY);
    const branch = await s.store.branch(s.conversation);
    branch.close();
    await s.restart(undefined, branch.id);
    await s.say("Ten days on");
    await s.session.setModel({ provider: "openai", model: "gpt-6.2-sol", effort: "default" });
    await s.say("On another model");

    const all = await reportOf(s);
    assertClose(all.usd, s.simulator.usd);
    assert.equal(all.requests, s.requests.length);
    assert.deepEqual(
      all.series.model.map(({ name }) => name),
      ["claude-sonnet-5-6", "gpt-6.2-sol"],
    );
    assert.deepEqual(
      all.series.workspace.map(({ name }) => name),
      [s.root],
    );
    assertClose(Object.values(all.series.workspace[0].byDay)[0], firstDayUsd);
    assert.deepEqual(
      all.misses.map(({ cause, count }) => [cause, count]),
      [["pause", 1]],
    );
    assertClose((await reportOf(s, 7)).usd, s.simulator.usd - firstDayUsd);
  });

  it("outlives a deleted conversation, whose title does not", async () => {
    const s = await scene();
    await s.say("A private matter");
    await reportOf(s);
    await s.grow(4000);
    const { id } = s.conversation;
    await startAnother(s);
    await new Sessions(s.store.folder).delete(id);
    const { usd, dearest } = await reportOf(s);
    assertClose(usd, s.simulator.usd);
    assert.deepEqual([dearest[0].title, dearest[0].canOpen], [undefined, false]);
    assert.doesNotMatch(readFileSync(join(s.store.folder, "spending", `${id}.json`), "utf8"), /private/);
  });

  it("reads format 1 without changing it, and makes a damaged account again", async () => {
    const s = await scene();
    s.addStored("format-1");
    const log = join(s.store.folder, "format-1/log.jsonl");
    const before = readFileSync(log);
    await reportOf(s);
    writeFileSync(join(s.store.folder, "spending/format-1.json"), '{"version":1,"spe');
    const { usd, dearest } = await reportOf(s);
    assert.deepEqual(readFileSync(log), before);
    assert.notEqual(dearest[0].workspace, "");
    await s.restart(undefined, "format-1");
    assertClose(usd, s.conversation.spentUsd);
  });

  it("cuts days in the viewer's time zone, and says when records are lost", async () => {
    const s = await scene();
    await s.grow(4000);
    const [east, west] = await Promise.all(["Etc/GMT-12", "Etc/GMT+12"].map((zone) => reportOf(s, 1, zone)));
    assert.equal(Object.keys(east.series.model[0].byDay)[0] - Object.keys(west.series.model[0].byDay)[0], DAY);
    assert.equal(west.damaged, 0);
    await s.restart(() =>
      writeFileSync(s.conversation.path, readFileSync(s.conversation.path, "utf8").replace(/"outcome"/, "")),
    );
    writeFileSync(join(s.store.folder, "spending/deleted.json"), "{");
    assert.equal((await reportOf(s)).damaged, 2);
  });

  it("allows for what pruning saves, where a conversation is mostly tool output", async () => {
    const real = {};
    let bills;
    for (const retention of ["auto", "long"]) {
      const s = await scene({ settings: { "cache.retention": retention } });
      for (const minutes of [2, 8, 15, 40, 3, 90, 12, 25, 6, 1]) {
        await s.grow(10_000, 2500);
        await s.idle(minutes * MINUTE);
      }
      [real[retention], { bills }] = [s.simulator.usd, (await reportOf(s)).retention];
      await cleanUp();
    }
    assert.ok(Math.abs(bills.auto / real.auto - 1) < 0.1, `${bills.auto} against ${real.auto}`);
  });

  it("offers the retention that would have been cheapest, until it is in use", async () => {
    const s = await scene();
    await s.grow(30_000);
    const { offer } = (await reportOf(s)).retention;
    assert.equal(offer.retention, "auto");
    assert.ok(offer.savedUsd > 0.1 * s.simulator.usd);
    s.settings = { ...s.settings, "cache.retention": "auto" };
    assert.equal((await reportOf(s)).retention.offer, undefined);
  });

  it("replays a working day under each retention to within 10% of a real run", async () => {
    const s = await scene({ settings: { model: "claude-sonnet-5" } });
    const premises = { models: s.services.models, settings: s.settings, stillAway: oddsFrom(NO_PAUSES), now: Infinity };
    const workload = buildWorkload({ ...SHAPES.day, turns: 16 }, 3);
    const real = {};
    let runs;
    for (const retention of ["short", "auto", "long"]) {
      const keep = ({ records }) => (runs = runsIn(new Ledger(records, 0), retentionsIn(records)));
      const settings = { model: "claude-sonnet-5", "cache.retention": retention };
      real[retention] = (await play({ workload, settings, keep })).usd;
    }
    const unscaled = replayUsd(runs[0], {
      ...premises,
      model: premises.models.describe(runs[0]),
      retention: "long",
    });
    for (const [retention, usd] of [...Object.entries(billsByRetention(runs, premises)), ["long", unscaled]])
      assert.ok(Math.abs(usd / real[retention] - 1) < 0.1, `${retention}: ${usd} against ${real[retention]}`);
  }).timeout(120_000);
});

describe("Claude Code's logs", () => {
  async function read(files, s = undefined) {
    const { folder, services } = s ?? (await scene());
    writeFiles(join(folder, "projects"), files);
    const [report, entries] = await claudeCodeReport(join(folder, "projects"), services);
    return { report, entries, folder };
  }

  it("give each reply once, with its misses, compactions and subagents, and none of their text", async () => {
    const { report, entries } = await read({
      "shop/one.jsonl": EVENTFUL,
      "shop/one/subagents/workflows/one/agent-1.jsonl": jsonl(reply("s", 2, { longWrite: 3000 })),
    });
    assert.deepEqual(
      entries[0].map(({ label, turn }) => `${turn} ${label}`),
      ["1 coldStart", "1 hit", "1 subagent", "2 miss", "2 rebuild"],
    );
    assert.match(entries[0][3].sentence, /^Idle 20 min, past the 5-minute cache: 80k tokens written again, \$0\.18\.$/);
    assert.deepEqual(report.tokens, { plain: 0, read: 39_000, write: 166_000, longWrite: 3000, output: 500 });
    assert.equal(report.rows[0].compactions, 1);
    assertClose(report.rows[0].totals.spentUsd, (39_000 * 0.2 + 166_000 * 2.5 + 3000 * 4 + 500 * 10) / 1e6);
    assert.doesNotMatch(JSON.stringify([report, entries]), /secret/);
  });

  it("count a reply that a resumed conversation repeats only once", async () => {
    const { report } = await read({
      "shop/one.jsonl": EVENTFUL,
      "shop/two.jsonl": EVENTFUL + jsonl(reply("f", 30, { write: 1000 })),
    });
    assert.equal(report.tokens.write, 167_000);
  });

  it("read the same with a BOM, CRLF and blank lines, and say how much could not be read", async () => {
    const s = await scene();
    const clean = await read({ "shop/one.jsonl": EVENTFUL }, s);
    const saved = await read({ "shop/one.jsonl": `\uFEFF${EVENTFUL.replaceAll("\n", "\r\n\r\n")}` }, s);
    assert.deepEqual(saved.report, clean.report);
    appendFileSync(join(s.folder, "projects/shop/one.jsonl"), '{"type":"assistant","message":{}}\n{"type":"assi');
    assert.deepEqual((await read({}, s)).report, { ...clean.report, unreadableLines: 2 });
  });

  it("estimate Simmer's bill below that of a long conversation, and leave out a model with no price", async () => {
    const steps = Array.from({ length: 150 }, (_, step) =>
      reply(`r${step}`, step, { read: step && 20_000 + 2000 * (step - 1), write: step ? 2000 : 20_000 }),
    );
    const { report } = await read({
      "shop/long.jsonl": jsonl(...steps),
      "shop/new.jsonl": jsonl(reply("n", 0, { write: 9000, model: "claude-next" })),
    });
    const [long, unpriced] = report.rows;
    assert.ok(long.estimateUsd > 0.3 * long.totals.spentUsd && long.estimateUsd < 0.8 * long.totals.spentUsd);
    assert.deepEqual([unpriced.totals.unpriced, unpriced.estimateUsd], [1, 0]);
  });

  it("are none where Claude Code was never used", async () => {
    assert.deepEqual((await read({})).report.rows, []);
  });
});
