import assert from "node:assert/strict";
import fs, { existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { png } from "../../simulator/samples.ts";
import { Agent } from "../../src/session/agent.ts";
import { asMarkdown } from "../../src/log/as-text.ts";
import { logRecord } from "../../src/log/records.ts";
import { assertClose } from "../support/audit.ts";
import { afterTest } from "../support/hooks.ts";
import { editing, running, scene } from "../support/scene.ts";

const said = (s) => s.logged("user").map(({ input }) => input.text);

async function withTurns(count) {
  const s = await scene();
  for (let turn = 1; turn <= count; turn++) await s.say(`Turn ${turn}`);
  return s;
}

function rewriteLog(s, change) {
  const { path } = s.conversation;
  return s.restart(() => writeFileSync(path, change(readFileSync(path, "utf8"))));
}

describe("the log", () => {
  it("that is cut mid-record loads every whole record, and takes new ones", async () => {
    const s = await withTurns(2);
    const { path } = s.conversation;
    await s.restart(() => truncateSync(path, statSync(path).size - 20));
    await s.say("Turn 3");
    await s.restart();
    assert.deepEqual(said(s), ["Turn 1", "Turn 2", "Turn 3"]);
    assert.deepEqual([s.logged("assistant").length, s.conversation.damagedLines.length], [2, 1]);
  });

  it("with 300 NUL bytes in the middle loads the later turns, and reports the damage", async () => {
    const s = await withTurns(5);
    await rewriteLog(s, (text) => text.replace(/^(?=.*"queued".*Turn 3)/m, "\0".repeat(300)));
    assert.deepEqual([said(s).length, s.logged("queued").length, s.conversation.damagedLines.length], [5, 5, 1]);
    await s.say("Turn 6");
    assert.equal(s.labels.at(-1), "hit");
  });

  it("reads the same with a BOM, CRLF and blank lines", async () => {
    const s = await withTurns(2);
    const before = JSON.stringify(s.conversation.records);
    await rewriteLog(s, (text) => `\uFEFF\r\n${text.replaceAll("\n", "\r\n\r\n")}`);
    assert.deepEqual([JSON.stringify(s.conversation.records), s.conversation.damagedLines], [before, []]);
  });

  it("that ends inside a tool call gets a result for it", async () => {
    const s = await scene();
    await s.play(running("true"));
    await rewriteLog(s, (text) => text.slice(0, text.search(/^.*"type":"result"/m)));
    assert.match(s.result.text, /Interrupted/);
    assert.equal(await s.agent.run(), "end");
  });

  for (const lead of ["", "\uFEFF\n"]) {
    it(`of a newer format is refused untouched${lead && ", after a blank line too"}`, async () => {
      const s = await withTurns(1);
      const { path, id } = s.conversation;
      await s.agent.close();
      const newer = lead + readFileSync(path, "utf8").replace('"format":1', '"format":2');
      writeFileSync(path, newer);
      await assert.rejects(s.store.open(id), /is in format 2.*Update Simmer/);
      assert.equal(readFileSync(path, "utf8"), newer);
    });
  }

  it("is read-only in a second window, which can branch it but not delete it", async () => {
    const s = await withTurns(1);
    const second = new Agent(await s.store.open(s.conversation.id), s.host);
    await assert.rejects(second.submit({ text: "Mine" }), /open in another window/);
    await assert.rejects(s.store.delete(s.conversation.id), /open in another window/);
    const branch = await s.store.branch(second.conversation);
    assert.ok(branch.writable && branch.state.facts.userMessages.length === 1);
    await Promise.all([second.close(), branch.close()]);
    await s.say("Still mine");
  });

  for (const [code, cause] of [
    ["ENOSPC", /the disk is full/],
    ["EROFS", /the storage is read-only/],
  ]) {
    it(`names the cause of ${code}, and goes on once there is room`, async () => {
      const s = await withTurns(1);
      const { appendFileSync } = fs;
      const mend = () => (Object.assign(fs, { appendFileSync }), syncBuiltinESMExports());
      afterTest(mend);
      fs.appendFileSync = (file, text) => {
        appendFileSync(file, text.slice(0, 9));
        throw Object.assign(new Error(code), { code });
      };
      syncBuiltinESMExports();
      await assert.rejects(s.say("Refused"), cause);
      mend();
      await s.say("Turn 2");
      await s.restart();
      assert.deepEqual(said(s), ["Turn 1", "Turn 2"]);
    });
  }

  it("and all beside it are private to the user", async () => {
    const s = await scene({ files: { "a.txt": "one" } });
    s.replies.push(editing("a.txt", "one", "two"));
    await s.say("Look", { images: [png(4, 4)] });
    const paths = ["", ...readdirSync(s.store.folder, { recursive: true })].filter((name) => !name.endsWith(".lock"));
    assert.ok(paths.length > 6);
    assert.deepEqual(
      paths.filter((name) => statSync(join(s.store.folder, name)).mode & 0o077),
      [],
    );
  });
});

describe("the stored conversation of format 1", () => {
  it("opens whole, and its next request extends the last one that was sent", async () => {
    const s = await scene();
    s.addStored("format-1");
    const conversation = await s.store.open("format-1");
    const lines = readFileSync(conversation.path, "utf8").trim().split("\n");
    assert.deepEqual(
      conversation.records.map((record) => JSON.stringify(record)),
      lines,
    );
    assert.deepEqual(
      new Set(conversation.records.map(({ type }) => type)),
      new Set(logRecord.options.map(({ shape }) => shape.type.value)),
    );
    assertClose(conversation.spentUsd, 0.0347937);

    s.clock.jump(conversation.records.at(-1).at - Date.now());
    const agent = new Agent(conversation, s.host);
    await agent.submit({ text: "Go on" });
    await agent.run();
    await agent.close();
    assert.equal(conversation.records.findLast(({ type }) => type === "request").lineage.type, "extends");
    assert.match(s.prompt, /Prices are whole cents/);
    assert.equal(s.last.blocks.filter(({ type }) => type === "image").length, 1);
  });
});

describe("history", () => {
  it("lists, searches, renames and deletes, side files included", async () => {
    const s = await scene({ host: { watchesCommands: true } });
    s.replies.push(running("echo x > a.txt"), { text: 'The "Parser" is fine.' });
    await s.say("Check the lexer", { images: [png(4, 4)] });
    const titles = async (query) => (await (query ? s.store.search(query) : s.store.list())).map(({ title }) => title);
    assert.deepEqual(
      [await titles(), await titles('"parser" IS'), await titles("blocks")],
      [["Check the lexer"], ["Check the lexer"], []],
    );
    s.conversation.append({ type: "title", title: "Renamed" });
    assert.deepEqual(await titles("renamed"), ["Renamed"]);
    await s.agent.close();
    await s.store.delete(s.conversation.id);
    assert.ok(!existsSync(dirname(s.conversation.path)));
  });

  it("exports Markdown whose fences no output can close", async () => {
    const s = await scene();
    await s.play(running("printf '```\\n# Heading'"));
    assert.match(asMarkdown(s.conversation), /^# Go on\.\n\n## You[^]*\n````\n```\n# Heading\n````\n\nDone\.\n$/);
  });
});
