import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathsWritten } from "../../src/tools/built-in/shell-writes.ts";
import { sha256 } from "../../src/util/text.ts";
import { afterTest } from "../support/hooks.ts";
import {
  acceptingDoubts,
  COMMIT_ALL,
  doubtfulIn,
  namesOf,
  otherConversation,
  pausing,
  rewound,
  sh,
} from "../support/rewinding.ts";
import { call, calling, editing, held, running, scene, writing } from "../support/scene.ts";
import { MCP_SERVER } from "../support/serve.ts";
import { treeOf } from "../support/tree.ts";
import { until } from "../support/until.ts";

/** Runs a command, rewinds it, and checks that the folder is exactly as before, and that undoing is exact too. */
async function assertTakenBack(s, command) {
  s.choose = acceptingDoubts;
  const before = treeOf(s.root);
  assert.equal((await s.play(running(command))).isError, false, s.result.text);
  const after = treeOf(s.root);
  assert.notDeepEqual(after, before);
  assert.deepEqual((await rewound(s)).left, []);
  assert.deepEqual(treeOf(s.root), before);
  await s.say("/rewind undo");
  assert.deepEqual(treeOf(s.root), after);
}

const whyLeft = ({ left }) => Object.fromEntries(left.map(({ name, why }) => [name, why]));

describe("a rewind restores exactly", () => {
  const files = { "CLAUDE.md": "Rules.", "docs/a.md": "A.", "docs/deep/b.md": "B.", "run.sh": "go", "key.txt": "k" };

  for (const command of [
    "mv CLAUDE.md AGENTS.md && ln -s AGENTS.md CLAUDE.md",
    "mv docs documentation && ln -s documentation docs",
    "mv run.sh start.sh; rm key.txt; chmod +x CLAUDE.md; mkdir -p a/b/c",
    "rm CLAUDE.md; mkdir CLAUDE.md; echo x > CLAUDE.md/in.txt",
    "rm -r docs; echo flat > docs",
    "mv run.sh t; mv key.txt run.sh; mv t key.txt",
    "chmod 700 docs; rmdir empty; ln -sfn key.txt link",
    "chmod -R a-w docs",
    "ln -f CLAUDE.md key.txt",
    "ln run.sh twin; echo more >> twin",
    "mv docs/a.md docs/A.md",
    "git init -q docs/deep && rm -rf docs/deep/.git && echo more >> docs/deep/b.md",
    String.raw`mv $'caf\xe9.txt' plain.txt; mkdir $'d\xe9'; echo x > $'d\xe9/\xff'`,
    "touch $'line\\nbreak' ./-rf '日本 語'",
  ]) {
    it(command, async () => {
      const s = await scene({ files });
      sh(
        s,
        String.raw`chmod 755 run.sh; chmod 600 key.txt; mkdir -m 750 empty; ln -s run.sh link; echo x > $'caf\xe9.txt'`,
      );
      await assertTakenBack(s, command);
      sh(s, "chmod -R u+w .");
    });
  }

  it("what edits and commands changed, and leaves git's index and history alone", async () => {
    const s = await scene({ files: { "a.txt": "one\r\n", "b.bin": Buffer.of(0, 255, 13, 10), "c.txt": "c" } });
    sh(s, `${COMMIT_ALL}; echo staged >> c.txt; git add c.txt`);
    const before = treeOf(s.root, []);
    await s.play(
      editing("a.txt", "one", "two"),
      writing("new/deep/d.txt", "d"),
      running("echo three >> a.txt; rm b.bin; echo new > 'new file.txt'; echo d > c.txt"),
    );
    await rewound(s);
    assert.deepEqual(treeOf(s.root, []), before);
    assert.deepEqual(namesOf(s.offers[0].sure), ["a.txt", "b.bin", "c.txt", "new file.txt", "new/deep/d.txt"]);
  });

  it("a file that a command removed before it pruned git's objects", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    sh(s, COMMIT_ALL);
    s.choose = acceptingDoubts;
    await s.play(running("rm a.txt; rm -rf .git/objects/*"));
    await rewound(s);
    assert.equal(s.file("a.txt"), "alpha");
  });

  it("on a machine where git does not run", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    const { PATH } = process.env;
    afterTest(() => (process.env.PATH = PATH));
    process.env.PATH = "";
    await assertTakenBack(s, "rm a.txt");
  });

  it("an ignored file, such as .env", async () => {
    const s = await scene({ files: { ".gitignore": ".env\nlocal.db", ".env": "KEY=1", "local.db": "rows" } });
    await assertTakenBack(s, "echo KEY= > .env; mv local.db shop.db");
  });

  it("a file in an ignored folder that a plain command names", async () => {
    const s = await scene({ files: { ".gitignore": "data/", "data/rows.csv": "1,2", "data/more.csv": "3" } });
    await assertTakenBack(s, "cp data/rows.csv rows.csv; rm data/rows.csv; echo 4 >> data/more.csv");
  });

  it("a moved folder with a repository, an ignored folder and a large file in it", async () => {
    const s = await scene({ files: { "app/a.txt": "alpha", "app/node_modules/x/index.js": "x" } });
    sh(s, "git init -q app; truncate -s 60M app/big.bin; sleep 0.02");
    await assertTakenBack(s, "mv app web");
  });

  it("to what the user wrote between turns in a way that causes no event", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    await s.play(running("touch b.txt"));
    sh(s, "ln a.txt ../twin; echo -n ', mine' >> ../twin; rm ../twin");
    await assertTakenBack(s, "rm a.txt");
  });

  it("a copy of an ignored folder that is still there", async () => {
    const s = await scene({ files: { ".gitignore": "dist", "dist/deep/app.js": "built", "site/index.html": "" } });
    await assertTakenBack(s, "cp -r dist public; cp -r dist/deep site; cp dist/deep/app.js .");
  });

  it("what a job keeps writing, by stopping the job, and not one of an earlier turn", async () => {
    const s = await scene();
    await s.play(running("sleep 100", { wait: 0 }));
    await s.play(running("while true; do echo x >> log.txt; sleep 0.01; done", { wait: 0.2 }));
    s.choose = async (offer) => (await sleep(50), acceptingDoubts(offer));
    await rewound(s);
    assert.deepEqual(readdirSync(s.root), []);
    assert.deepEqual(
      s.session.status().jobs.map(({ command }) => command),
      ["sleep 100"],
    );
  });

  it("all that a rewind which was cut off had not reached", async () => {
    const s = await scene({ files: { "a.txt": "alpha", "b.txt": "beta" } });
    await s.play(running("rm a.txt b.txt"));
    await rewound(s);
    const { path } = s.conversation;
    await s.restart(() => {
      writeFileSync(path, readFileSync(path, "utf8").replace(/^.*"type":"rewind"[^]*/m, ""));
      sh(s, "rm b.txt");
    });
    assert.match(s.logged("notice")[0].text, /A rewind was cut off/);
    assert.deepEqual((await rewound(s)).restored, ["b.txt"]);
  });

  it("what a job changes after its call has returned", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    s.choose = acceptingDoubts;
    await s.play(running("until [ -e ../go ]; do sleep 0.01; done; rm a.txt", { wait: 0 }));
    sh(s, "touch ../go");
    await until(() => s.session.status().jobs.length === 0);
    assert.deepEqual((await rewound(s)).restored, ["a.txt"]);
    assert.equal(s.file("a.txt"), "alpha");
  });

  it("more changes at once than the system's queue of events holds", async () => {
    const s = await scene({ files: { "a.txt": "alpha", "many/keep": "" } });
    await assertTakenBack(s, "for i in $(seq 20000); do : > many/one; : > many/two; done; rm a.txt");
  });

  it("the edits of two subagents in one file, which both land", async () => {
    const s = await scene({ files: { "a.txt": "one two" }, settings: { mode: "acceptEdits" } });
    const [arrived, both] = [[], held({})];
    const edit = (word) => async () => {
      if (arrived.push(word) === 2) both.release();
      await both.reply().interrupt;
      return editing("a.txt", word, word.toUpperCase());
    };
    await s.play({ calls: Array(2).fill(call("task", { prompt: "Edit" })) }, edit("one"), edit("two"));
    assert.equal(s.file("a.txt"), "ONE TWO");
    await rewound(s);
    assert.equal(s.file("a.txt"), "one two");
  });

  it("what an MCP call changed before it failed", async () => {
    const s = await scene({ files: { "a.txt": "alpha" } });
    s.choose = acceptingDoubts;
    s.mcp.use([{ name: "t", command: process.execPath, args: [MCP_SERVER], env: {}, headers: {}, cwd: s.root }]);
    assert.equal((await s.play(calling("mcp__t__spoil", { path: "a.txt" }))).isError, true);
    assert.equal(s.file("a.txt"), "spoilt");
    await rewound(s);
    assert.equal(s.file("a.txt"), "alpha");
  });

  it("each turn in turn, and after a restart", async () => {
    const s = await scene({ files: { "a.txt": "0" } });
    for (const turn of [1, 2, 3]) await s.play(running(`echo -n ${turn} > a.txt`));
    await rewound(s);
    assert.equal(s.file("a.txt"), "2");
    await s.restart();
    await s.play(editing("a.txt", "2", "4"));
    await rewound(s, 3);
    assert.equal(s.file("a.txt"), "0");
  });
});

describe("a rewind leaves alone", () => {
  const files = { "NOTES.md": "Notes.", "a.txt": "alpha" };
  const usersWork = { "NOTES.md": "Notes. My paragraph.", "mine.txt": "Mine." };
  const assertUsersWorkStays = (s) =>
    assert.deepEqual([s.file("NOTES.md"), s.file("mine.txt")], Object.values(usersWork));

  it("what the user writes during a command that writes nothing, without a question", async () => {
    const s = await scene({ files });
    s.onEvent = ({ type }) => type === "printed" && s.write(usersWork);
    await s.play(running("echo now; sleep 0.2"));
    await rewound(s);
    assertUsersWorkStays(s);
    assert.deepEqual(s.offers, []);
  });

  const saving = (s, texts) => async () => {
    const paths = Object.keys(texts).map((name) => join(s.root, name));
    await s.services.workspace.userWillChange(paths);
    s.write(texts);
    await s.services.workspace.userChanged(paths);
  };

  it("what the editor saw the user save during a command, without a question", async () => {
    const s = await scene({ files });
    s.choose = acceptingDoubts;
    await s.play(pausing(s, saving(s, usersWork), "echo built > out.txt"));
    await rewound(s);
    assertUsersWorkStays(s);
    assert.deepEqual(namesOf(doubtfulIn(s.offers[0])), ["out.txt"]);
  });

  it("only the save itself, so that what a command then does to the file goes back to the user's version", async () => {
    const s = await scene({ files });
    s.choose = acceptingDoubts;
    await s.play(running("env sleep 100", { wait: 0 }));
    await s.play(pausing(s, saving(s, usersWork), "true", "echo clobbered > NOTES.md"), running("rm mine.txt"));
    assert.deepEqual((await rewound(s)).restored, ["NOTES.md", "mine.txt"]);
    assertUsersWorkStays(s);
  });

  it("what changed during a command by an unknown hand, unless the user chooses it", async () => {
    const s = await scene({ files });
    await s.play(
      editing("a.txt", "alpha", "beta"),
      pausing(s, () => s.write(usersWork), "echo built > out.txt"),
    );
    s.choose = ({ sure }) => ({ conversation: true, paths: [sure[0].path, join(s.root, "out.txt")] });
    const report = await rewound(s);
    assert.deepEqual(namesOf(doubtfulIn(s.offers[0])), ["NOTES.md", "mine.txt", "out.txt"]);
    assertUsersWorkStays(s);
    assert.deepEqual([report.restored, report.deleted], [["a.txt"], ["out.txt"]]);
    assert.equal(whyLeft(report)["mine.txt"], "it was not chosen");
  });

  it("a file that a plain command names, if that took long enough for the user to write it too", async () => {
    const s = await scene({ files });
    sh(s, "mkfifo ../pipe");
    s.onEvent = async ({ type }) => {
      if (type !== "printed") return;
      await sleep(1200);
      sh(s, "echo Mine. >> a.txt; : > ../pipe");
    };
    await s.play(running("echo beta > a.txt; echo now; cat ../pipe"));
    await rewound(s);
    assert.equal(s.file("a.txt"), "beta\nMine.\n");
  });

  it("what another conversation edits during a command, without a question", async () => {
    const s = await scene({ files });
    const other = await otherConversation(s);
    await s.play(
      pausing(s, () =>
        other(editing("NOTES.md", "Notes.", usersWork["NOTES.md"]), running("echo -n Mine. > mine.txt")),
      ),
    );
    await rewound(s);
    assertUsersWorkStays(s);
    assert.deepEqual(s.offers, []);
  });

  it("the user's edits, later or in between, and overwrites one only on request", async () => {
    const s = await scene({ files: { "a.txt": "a", "b.txt": "b", "c.txt": "c" } });
    await s.play(editing("a.txt", "a", "a1"), editing("b.txt", "b", "b1"), editing("c.txt", "c", "c1"));
    s.write({ "a.txt": "a1 mine", "b.txt": "b1 mine" });
    await s.play(editing("b.txt", "b1", "b2"));
    const texts = () => ["a.txt", "b.txt", "c.txt"].map((name) => s.file(name));
    assert.deepEqual(namesOf((await rewound(s, 2)).left), ["a.txt", "b.txt"]);
    assert.deepEqual(texts(), ["a1 mine", "b1 mine", "c"]);

    await s.say("/rewind undo");
    s.choose = ({ contested }) => ({ conversation: true, paths: contested.map(({ path }) => path) });
    await rewound(s, 2);
    assert.deepEqual(texts(), ["a", "b2 mine", "c1"]);
    s.choose = acceptingDoubts;
    await s.say("/rewind undo");
    assert.equal(s.file("a.txt"), "a1 mine");
  });

  it("a file that the user saves while the list is open", async () => {
    const s = await scene({ files });
    await s.play(editing("a.txt", "alpha", "beta"));
    s.choose = (offer) => (s.write({ "a.txt": "mine" }), acceptingDoubts(offer));
    assert.deepEqual(namesOf((await rewound(s)).left), ["a.txt"]);
    assert.equal(s.file("a.txt"), "mine");
  });

  for (const command of ["echo out > .gitignore", "git stash -q"]) {
    it(`ignored files, after ${command}`, async () => {
      const s = await scene({ files: { ".gitignore": "out\n" } });
      sh(s, `${COMMIT_ALL}; printf '.env\nlocal.db\ndata/\n' >> .gitignore; truncate -s 2M local.db`);
      s.write({ ".env": "KEY=1", "data/rows.csv": "1,2" });
      await assertTakenBack(s, command);
      assert.deepEqual(s.logged("rewound")[0].restored, [".gitignore"]);
    });
  }

  for (const [command, kept] of [
    ["mv local.db shop.db", "shop.db"],
    ["mv data/rows.csv a.txt", "a.txt"],
    ["mv data public", "public/rows.csv"],
    ["gzip local.db", "local.db.gz"],
    ["cp -r data backup && rm data/*", "backup/rows.csv"],
    ["cp ../outside.txt in.txt && rm ../outside.txt", "in.txt"],
    ["cp -r data backup && rm -r data && mkdir data", "backup/rows.csv"],
  ]) {
    it(`the only copy of what was not tracked, after ${command}`, async () => {
      const s = await scene({ files: { ...files, ".gitignore": "local.db\ndata/", "data/rows.csv": "1,2" } });
      sh(s, "truncate -s 2M local.db; echo x > ../outside.txt; sleep 0.02");
      s.choose = acceptingDoubts;
      await s.play(running(command));
      const after = treeOf(s.root)[kept];
      assert.ok(namesOf((await rewound(s)).left).includes(kept));
      assert.equal(treeOf(s.root)[kept], after);
    });
  }

  it("the only copy of what was ignored when it went, and no longer is", async () => {
    const s = await scene({ files: { ...files, ".gitignore": "data/", "data/rows.csv": "1,2" } });
    s.choose = acceptingDoubts;
    await s.play(
      ...["cp data/rows.csv rows.csv", "env echo 0 > data/rows.csv", "echo > .gitignore"].map((line) => running(line)),
    );
    assert.match(whyLeft(await rewound(s))["rows.csv"], /holds what was in data\/rows\.csv/);
    assert.match(treeOf(s.root)["rows.csv"], /1,2/);
  });

  it("what was moved out of an ignored folder, though it has two names by now", async () => {
    const s = await scene({ files: { ...files, ".gitignore": "data/", "data/rows.csv": "1,2" } });
    s.choose = acceptingDoubts;
    await s.play(running("env mv data/rows.csv one.csv; ln one.csv two.csv"));
    assert.match(Object.values(whyLeft(await rewound(s))).join(), /may be the only copy/);
    assert.match(Object.values(treeOf(s.root)).join(), /1,2/);
  });

  it("the only copy of what was ignored when it went, where the user stops ignoring it", async () => {
    const s = await scene({ files: { ...files, ".gitignore": "data/", "data/rows.csv": "1,2" } });
    s.choose = acceptingDoubts;
    await s.play(running("cp data/rows.csv rows.csv"), running("env echo 0 > data/rows.csv"));
    s.write({ ".gitignore": "" });
    assert.match(whyLeft(await rewound(s))["rows.csv"], /holds what was in data\/rows\.csv/);
    assert.match(treeOf(s.root)["rows.csv"], /1,2/);
  });

  it("no copy whose original is whole, though the same command changed the copy", async () => {
    const s = await scene({ files: { ...files, ".gitignore": "data/", "data/rows.csv": "1,2" } });
    const before = treeOf(s.root);
    s.choose = acceptingDoubts;
    await s.play(running("sleep 0.05; cp a.txt b.txt; cp -r data copy; echo more | tee -a b.txt copy/rows.csv"));
    assert.deepEqual((await rewound(s)).left, []);
    assert.deepEqual(treeOf(s.root), before);
  });

  for (const commands of [["mv a.txt b.txt && echo more >> b.txt"], ["cp a.txt b.txt", "rm a.txt"]]) {
    it(`the new place of a text whose old one is taken, after ${commands.join(", ")}`, async () => {
      const s = await scene({ files });
      await s.play(...commands.map((command) => running(command)));
      s.write({ "a.txt": "A new file of mine." });
      assert.match(whyLeft(await rewound(s))["b.txt"], /holds what was in a\.txt/);
      assert.match(s.file("b.txt"), /^alpha/);
    });
  }

  it("a folder of the agent's that holds a file of the user's", async () => {
    const s = await scene();
    await s.play(writing("new/agent.txt", "x"));
    s.write({ "new/mine.txt": "Mine." });
    assert.deepEqual(whyLeft(await rewound(s)), { "new/": "it holds files that are ignored, or not taken back" });
    assert.deepEqual(readdirSync(join(s.root, "new")), ["mine.txt"]);
  });

  it("what lies behind a link that has taken a folder's place", async () => {
    const s = await scene({ files: { "docs/a.md": "A." } });
    await s.play(running("rm docs/a.md"));
    sh(s, "mkdir ../elsewhere; rmdir docs; ln -s ../elsewhere docs");
    assert.deepEqual(whyLeft(await rewound(s)), { "docs/a.md": "docs is no longer a folder" });
    assert.deepEqual(readdirSync(join(s.folder, "elsewhere")), []);
  });
});

describe("a file that a rewind cannot restore", () => {
  it("is named if it is past 50 MB, and stops no other", async () => {
    const s = await scene({ files: { "a.txt": "alpha", "grows.txt": "small" } });
    s.choose = acceptingDoubts;
    await s.play(running("rm a.txt; truncate -s 51M grows.txt new.bin"));
    const report = await rewound(s);
    assert.equal(s.file("a.txt"), "alpha");
    assert.deepEqual(namesOf(report.left), ["grows.txt", "new.bin"]);
    assert.match(report.left[0].why, /over 50 MB/);
    assert.deepEqual(s.conversation.state.work.userMessages, []);
  });

  it("is named if it was an ignored folder, and stops no other", async () => {
    const s = await scene({ files: { ".gitignore": "dist", "dist/app.js": "built", "a.txt": "alpha" } });
    await s.play(running("rm -r dist && echo beta > a.txt"));
    assert.deepEqual(namesOf((await rewound(s)).left), ["dist"]);
    assert.equal(s.file("a.txt"), "alpha");
  });

  for (const damage of ["", "alphA"]) {
    it(`is refused by its hash if its blob holds "${damage}"`, async () => {
      const s = await scene({ files: { "a.txt": "alpha", "b.txt": "b" } });
      await s.play(editing("a.txt", "alpha", "beta"), editing("b.txt", "b", "c"));
      await s.restart(() => writeFileSync(join(s.conversation.blobs.folder, sha256("alpha")), damage));
      assert.deepEqual(whyLeft(await rewound(s)), { "a.txt": "its saved copy is missing or damaged" });
      assert.deepEqual([s.file("a.txt"), s.file("b.txt")], ["beta", "b"]);
    });
  }

  it("keeps the copy that counted on it, if that shows only while it is written", async () => {
    const s = await scene({ files: { "a.txt": "alpha", "c.txt": "c" } });
    await s.play(running("mv a.txt b.txt"), editing("c.txt", "c", "d"));
    // The rewind's own record is written just before it acts.
    s.onEvent = ({ record }) => record?.by === "rewind" && s.write({ "a.txt": "Mine, this instant." });
    const report = await rewound(s);
    assert.deepEqual(namesOf(report.left), ["a.txt", "b.txt"]);
    assert.deepEqual([s.file("a.txt"), s.file("b.txt"), s.file("c.txt")], ["Mine, this instant.", "alpha", "c"]);
  });
});

describe("unsaved text", () => {
  async function withEditor(files) {
    const buffers = new Map();
    const documents = {
      unsavedText: async (path) => {
        const name = basename(path);
        return buffers.has(name)
          ? { text: buffers.get(name), replace: async (text) => void buffers.set(name, text) }
          : undefined;
      },
      hasOtherUnsavedChanges: () => false,
    };
    return Object.assign(await scene({ files, documents }), { buffers });
  }

  it("in a file that a command changed keeps disk and buffer as they are, and the user is told", async () => {
    const s = await withEditor({ "a.txt": "alpha" });
    await s.play(running("echo -n beta > a.txt"));
    s.buffers.set("a.txt", "beta, and typing");
    assert.deepEqual(whyLeft(await rewound(s)), { "a.txt": "it has unsaved changes in the editor" });
    assert.deepEqual([s.file("a.txt"), s.buffers.get("a.txt")], ["beta", "beta, and typing"]);
  });

  it("that the agent edited goes back in the buffer, or on disk once it is saved", async () => {
    const s = await withEditor({ "a.txt": "alpha" });
    s.buffers.set("a.txt", "mine alpha");
    await s.play(editing("a.txt", "alpha", "beta"));
    await rewound(s);
    assert.deepEqual([s.file("a.txt"), s.buffers.get("a.txt")], ["alpha", "mine alpha"]);
    await s.play(editing("a.txt", "alpha", "gamma"));
    s.write({ "a.txt": s.buffers.get("a.txt") });
    s.buffers.clear();
    await rewound(s);
    assert.equal(s.file("a.txt"), "mine alpha");
  });

  it("that the agent edited is named if it was saved changed, and not if it was discarded", async () => {
    const s = await withEditor({ "saved.txt": "alpha", "discarded.txt": "alpha" });
    s.buffers.set("saved.txt", "mine alpha").set("discarded.txt", "mine alpha");
    await s.play(editing("saved.txt", "alpha", "beta"), editing("discarded.txt", "alpha", "beta"));
    s.write({ "saved.txt": "mine beta, formatted\n" });
    s.buffers.clear();
    assert.deepEqual(whyLeft(await rewound(s)), { "saved.txt": "you or another conversation changed it" });
  });
});

describe("the paths that a command line writes", () => {
  const written = (line) => pathsWritten(line, true, "/w");

  for (const line of ["cat a.txt | wc -c && ls", "sleep 14", "git status 2>&1 | head -5"])
    it(`are none for ${line}, so the workspace is not looked over`, () => assert.deepEqual(written(line), []));

  for (const [line, paths] of [
    ["cat a > b", ["/w/b"]],
    ["cd web && rm -f a 'b c'", ["/w/web/a", "/w/web/b c"]],
    ["cp a dir", ["/w/dir", "/w/dir/a"]],
  ])
    it(`are known for ${line}`, () => assert.deepEqual(written(line), paths));

  for (const line of [
    "npm test > log",
    "sleep 9; echo x >> a",
    "rm *.txt",
    "echo $(rm a)",
    "rm a &",
    "git diff --output=a",
  ])
    it(`are unknown for ${line}`, () => assert.equal(written(line), undefined));
});
