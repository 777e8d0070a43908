import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs, {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { writeFiles } from "../../simulator/rig.ts";
import { png } from "../../simulator/samples.ts";
import { asMarkdown } from "../../src/log/as-text.ts";
import { Session } from "../../src/session/session.ts";
import { Sessions } from "../../src/session/sessions.ts";
import { recordsIn } from "../support/audit.ts";
import { afterTest, cleanUp } from "../support/hooks.ts";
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
    assert.equal(await s.session.resume(), "end");
  });

  for (const lead of ["", "\uFEFF\n"]) {
    it(`of a newer format is refused untouched${lead && ", after a blank line too"}`, async () => {
      const s = await withTurns(1);
      const { path, id } = s.conversation;
      await s.session.close();
      const newer = lead + readFileSync(path, "utf8").replace('"format":2', '"format":3');
      writeFileSync(path, newer);
      await assert.rejects(s.store.open(id), /is in format 3.*Update Simmer/);
      assert.equal(readFileSync(path, "utf8"), newer);
    });
  }

  const appendLine = (s, record) => rewriteLog(s, (text) => `${text}${JSON.stringify(record)}\n`);

  it("keeps a record of an unknown type and its id, in a branch too, and reports no damage", async () => {
    const s = await withTurns(1);
    const later = { id: 500, at: 1, type: "fromTheFuture", more: [1] };
    await appendLine(s, later);
    await s.say("Turn 2");
    assert.deepEqual(s.conversation.damagedLines, []);
    assert.equal(s.logged("queued").at(-1).id, 501);
    assert.equal(s.labels.at(-1), "hit");
    const branch = await s.store.branch(s.conversation);
    branch.close();
    for (const { path } of [s.conversation, branch])
      assert.deepEqual(
        recordsIn(path).find(({ id }) => id === 500),
        later,
      );
  });

  it("keeps the id of a damaged record of a known type, and reports it", async () => {
    const s = await withTurns(1);
    await appendLine(s, { id: 500, at: 1, type: "title" });
    assert.equal(s.conversation.damagedLines.length, 1);
    assert.equal(s.conversation.nextId, 501);
  });

  it("with an unknown record that may not be skipped is refused", async () => {
    const s = await withTurns(1);
    await assert.rejects(appendLine(s, { id: 500, at: 1, type: "fromTheFuture", essential: true }), /Update Simmer/);
  });

  for (const [damage, spoil] of Object.entries({ missing: rmSync, truncated: truncateSync })) {
    it(`whose image is ${damage} goes on with a placeholder, after one declared rewrite`, async () => {
      const s = await scene();
      await s.say("Look", { images: [png(4, 4), png(8, 8)] });
      spoil(join(s.conversation.blobs.folder, s.logged("user")[0].input.images[0].hash));
      await s.say("And now?");
      await s.say("And then?");
      assert.match(s.prompt, /\[Image, 4x4: no longer stored\.\]/);
      assert.equal(s.last.blocks.filter(({ type }) => type === "image").length, 1);
      assert.deepEqual(s.labels, ["coldStart", "rebuild", "hit"]);
    });
  }

  it("is read-only in a second window, which can branch it but not delete it", async () => {
    const s = await withTurns(1);
    const second = new Session(await s.store.open(s.conversation.id), s.host);
    await assert.rejects(second.enqueue({ text: "Mine" }), /open in another window/);
    await assert.rejects(s.store.delete(s.conversation.id), /open in another window/);
    const branch = await s.store.branch(second.log);
    assert.ok(branch.writable && branch.state.work.userMessages.length === 1);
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
    const paths = ["", ...readdirSync(s.store.folder, { recursive: true })];
    assert.ok(paths.length > 6);
    assert.deepEqual(
      paths.filter((name) => statSync(join(s.store.folder, name)).mode & 0o077),
      [],
    );
  });
});

describe("history", () => {
  it("lists, searches, renames and deletes, side files included", async () => {
    const s = await scene();
    s.replies.push(running("echo x > a.txt"), { text: 'The "Parser" is fine.' });
    await s.say("Check the lexer", { images: [png(4, 4)] });
    const titles = async (query) => (await (query ? s.store.search(query) : s.store.list())).map(({ title }) => title);
    assert.deepEqual(
      [await titles(), await titles('"parser" IS'), await titles("blocks")],
      [["Check the lexer"], ["Check the lexer"], []],
    );
    s.session.rename("Renamed");
    assert.deepEqual(await titles("renamed"), ["Renamed"]);
    await s.session.close();
    await s.store.delete(s.conversation.id);
    assert.ok(!existsSync(dirname(s.conversation.path)));
  });

  it("lists 2,000 conversations with 1,024 file handles", async () => {
    const s = await scene();
    for (let count = 0; count < 2000; count++)
      writeFiles(join(s.folder, `many/c${count}`), { "log.jsonl": "", "title.txt": "A" });
    const store = new URL("../../src/log/store.ts", import.meta.url);
    const script = `import("${store}").then(({ Store }) => new Store(process.argv[1]).list()).then(({ length }) => console.log(length))`;
    const command = [process.execPath, "--import=tsx", "-e", script, join(s.folder, "many")];
    assert.equal(
      execFileSync("bash", ["-c", 'ulimit -n 1024; exec "$@"', "-", ...command], { encoding: "utf8" }),
      "2000\n",
    );
  });

  it("exports Markdown whose fences no output can close", async () => {
    const s = await scene();
    await s.play(running("printf '```\\n# Heading'"));
    assert.match(asMarkdown(s.conversation), /^# Go on\.\n\n## You[^]*\n````\n```\n# Heading\n````\n\nDone\.\n$/);
  });
});

describe("the writer's lock", () => {
  async function claimedBy(name, silentSeconds) {
    const s = await withTurns(1);
    await s.restart(() => {
      const claim = join(`${s.conversation.path}.claims`, name);
      writeFileSync(claim, "held");
      const then = statSync(claim).mtimeMs / 1000 - silentSeconds;
      utimesSync(claim, then, then);
    });
    return s.conversation;
  }

  it("of another machine holds while it is renewed, and then lapses", async () => {
    assert.equal((await claimedBy("elsewhere-1-a", 10)).writable, false);
    await cleanUp();
    assert.equal((await claimedBy("elsewhere-1-a", 60)).writable, true);
  });

  it("that was taken away ends the writing at once", async () => {
    const s = await withTurns(1);
    rmSync(`${s.conversation.path}.claims`, { recursive: true });
    await assert.rejects(s.say("Too late"), /read-only here/);
  });
});

describe("the registry of sessions", () => {
  it("gives one session for one conversation, and one workspace for one folder under any name", async () => {
    const s = await withTurns(1);
    await s.session.close();
    const sessions = new Sessions(s.store.folder);
    afterTest(() => sessions.closeAll());
    const [one, other] = await Promise.all([0, 1].map(() => sessions.open(s.conversation.id, s.seat)));
    assert.ok(one === other && one.log.writable);
    symlinkSync(s.root, join(s.folder, "link"));
    assert.equal(await sessions.workspaceAt([s.root]), await sessions.workspaceAt([join(s.folder, "link")]));
  });

  it("keeps a closed conversation only if something was said in it, or it was named", async () => {
    const s = await scene();
    const sessions = new Sessions(s.store.folder);
    const kept = [];
    for (const use of [() => undefined, (one) => one.rename("Later"), (one) => one.send({ text: "Hello" })]) {
      const session = await sessions.create(s.seat);
      await use(session);
      await sessions.close(session.id);
      kept.push(sessions.has(session.id));
    }
    assert.deepEqual(kept, [false, true, true]);
  });
});
