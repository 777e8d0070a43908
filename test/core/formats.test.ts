// What each released format stored. The fixtures are never edited.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { RECORD_TYPES } from "../../src/log/records.ts";
import { sha256 } from "../../src/util/text.ts";
import { assertClose, recordsIn } from "../support/audit.ts";
import { acceptingDoubts, doubtfulIn, namesOf } from "../support/rewinding.ts";
import { scene } from "../support/scene.ts";

const fixture = (name) => recordsIn(new URL(`../fixtures/${name}/log.jsonl`, import.meta.url));

/** Opens a fixture, changed by `prepare`, a moment after its last record. */
async function opened(name, prepare = () => undefined) {
  const s = await scene();
  s.addStored(name);
  s.path = join(s.store.folder, name, "log.jsonl");
  s.rewrite = (change) => writeFileSync(s.path, change(readFileSync(s.path, "utf8")));
  prepare(s);
  s.clock.jump(fixture(name).at(-1).at - Date.now());
  await s.restart(undefined, name);
  return s;
}

async function assertGoesOnWarm(s) {
  await s.say("Go on");
  assert.equal(s.logged("request").at(-1).lineage.type, "extends");
  assert.match(s.prompt, /Prices are whole cents/);
  assert.equal(s.last.blocks.filter(({ type }) => type === "image").length, 1);
}

describe("a stored conversation of format 1", () => {
  it("opens whole, and its next request extends the last one that was sent", async () => {
    const s = await opened("format-1");
    const stored = fixture("format-1");
    const migrated = s.conversation.records.slice(0, stored.length);
    const altered = stored.filter((record, index) => JSON.stringify(record) !== JSON.stringify(migrated[index]));
    assert.deepEqual(
      altered.map(({ id, type }) => `${id} ${type}`),
      ["0 header", "21 result", "70 result", "74 restored"],
    );
    assert.deepEqual(migrated[21], (({ changes, ...rest }) => rest)(stored[21]));
    assert.deepEqual(
      s.logged("changed").map(({ asOf, by }) => `${asOf} ${by}`),
      ["21 agent", "70 agent", "74 rewind"],
    );
    assert.deepEqual(s.conversation.damagedLines, []);
    assertClose(s.conversation.spentUsd, 0.0347937);
    await assertGoesOnWarm(s);
  });

  it("is migrated once, with its damaged lines and its place in the history", async () => {
    const s = await opened("format-1", ({ rewrite, path }) => {
      rewrite((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}{"id":98,"at":1,"type":"us`);
      utimesSync(path, 1000, 1000);
    });
    const migrated = readFileSync(s.path, "utf8");
    assert.match(migrated, /^{"id":0,"at":\d+,"type":"header","format":2,[^]*\n{"id":98,"at":1,"type":"us\n/);
    await s.restart();
    assert.equal(readFileSync(s.path, "utf8"), migrated);
    assert.equal(statSync(s.path).mtimeMs, 1e6);
  });

  it("rewinds the files that it changed, and asks about those of a command", async () => {
    const s = await opened("format-1", ({ rewrite, root }) =>
      rewrite((text) =>
        text
          .replaceAll('"changes":[{"path":"/tmp/shop', `"changes":[{"path":"${root}`)
          .replace('"tool":"edit"', '"tool":"shell"'),
      ),
    );
    const { before, after } = fixture("format-1")[21].changes[0];
    s.write({ "cart.js": s.conversation.blobs.get(after) });
    s.choose = acceptingDoubts;
    await s.session.rewind(6);
    assert.deepEqual(namesOf(doubtfulIn(s.offers[0])), ["cart.js"]);
    assert.equal(sha256(s.file("cart.js")), before);
  });

  it("keeps the mode that the model was last told, where the user never chose one", async () => {
    const s = await opened("format-1", ({ rewrite }) =>
      rewrite((text) =>
        text
          .replace(/^.*"type":"mode".*\n/gm, "")
          .replace(/"text":"Mode:\\n[^"]*"/g, '"text":"Mode:\\nPlan only: investigate."'),
      ),
    );
    assert.equal(s.session.status().mode, "plan");
  });

  it("is read-only and untouched while a window of that release has it open", async () => {
    const s = await opened("format-1", ({ path }) => {
      mkdirSync(`${path}.lock`);
      writeFileSync(`${path}.owner`, `${process.pid}@${hostname()}`);
    });
    assert.equal(s.conversation.writable, false);
    assert.deepEqual(recordsIn(s.path), fixture("format-1"));
  });
});

describe("a stored conversation of format 2", () => {
  it("has fixtures with a record of every type", () => {
    const records = ["format-2", "format-2-jobs", "format-2-worktrees"].flatMap(fixture);
    assert.deepEqual(new Set(records.map(({ type }) => type)), RECORD_TYPES);
  });

  it("opens unchanged in Auto, with a job's end and a call that was not run, and goes on warm", async () => {
    const s = await opened("format-2-jobs");
    assert.equal(JSON.stringify(s.conversation.records), JSON.stringify(fixture("format-2-jobs")));
    assert.equal(s.session.status().mode, "auto");
    await s.say("Go on");
    assert.equal(s.logged("request").at(-1).lineage.type, "extends");
    assert.match(s.prompt, /FATAL[^]*Not run/);
  });

  it("that was a way, and came home from its worktree, opens with its files there and its subagent", async () => {
    const s = await opened("format-2-worktrees");
    assert.deepEqual(
      [s.conversation.records.length, s.conversation.damagedLines],
      [fixture("format-2-worktrees").length, []],
    );
    assert.deepEqual(
      s.session.changedFiles().map(({ path }) => path),
      ["/tmp/shop/cart.js"],
    );
    assert.match(JSON.stringify(await s.session.subagentRecords(s.logged("subagent")[0].name)), /It rounds\./);
    await s.say("Go on");
    assert.equal(s.logged("request").at(-1).lineage.type, "extends");
  });

  it("opens unchanged, and its next request extends the last one", async () => {
    const s = await opened("format-2");
    assert.equal(JSON.stringify(s.conversation.records), JSON.stringify(fixture("format-2")));
    await assertGoesOnWarm(s);
  });
});
