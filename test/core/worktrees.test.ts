import assert from "node:assert/strict";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { configsIn } from "../../src/tools/mcp/config.ts";
import { Sessions } from "../../src/session/sessions.ts";
import { commitAll, git } from "../support/git.ts";
import { editing, running, scene, writing } from "../support/scene.ts";
import { inRepository, inWorktree, newWorktree } from "../support/worktrees.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n";
const gitState = ({ root }) => [
  readFileSync(join(root, ".git/index")),
  git(root, "count-objects"),
  git(root, "for-each-ref"),
];

describe("a worktree", () => {
  it("starts from the user's files as they are, and adds nothing to their index or objects", async () => {
    const s = await inRepository({
      "a.txt": "a",
      "gone.txt": "g",
      ".gitignore": ".env\nbuild\n",
      ".gitattributes": "* text=auto",
    });
    s.write({ "staged.txt": "s" });
    git(s.root, "add", "staged.txt");
    s.write({ "a.txt": "mixed\r\nends\n", "new/é.txt": "n", ".env": "KEY=1", "build/out.js": "o" });
    rmSync(join(s.root, "gone.txt"));
    symlinkSync("a.txt", join(s.root, "link"));
    const before = gitState(s);
    const w = await newWorktree(s);
    assert.deepEqual(["a.txt", "staged.txt", "new/é.txt", ".env"].map(w.file), ["mixed\r\nends\n", "s", "n", "KEY=1"]);
    assert.equal(readlinkSync(join(w.root, "link")), "a.txt");
    assert.deepEqual(
      ["gone.txt", "build"].filter((name) => existsSync(join(w.root, name))),
      [],
    );
    assert.equal(git(w.root, "rev-parse", "HEAD"), git(s.root, "rev-parse", "HEAD"));
    assert.deepEqual(await w.pending(), []);
    w.write({ "a.txt": "changed" });
    await w.apply();
    assert.equal(s.file("a.txt"), "changed");
    assert.deepEqual(gitState(s), before);
  });

  it("takes unsaved text along, and applies to it", async () => {
    let text = `typed\n${LINES}`;
    const documents = {
      unsavedText: async (path) =>
        path === join(s.root, "a.txt") ? { text, replace: async (next) => (text = next) } : undefined,
      unsavedPaths: async () => [join(s.root, "a.txt")],
      hasOtherUnsavedChanges: () => false,
    };
    const s = await inRepository({ "a.txt": LINES }, { documents });
    const w = await newWorktree(s);
    w.write({ "a.txt": w.file("a.txt").replace("7", "seven") });
    await w.apply();
    assert.deepEqual([s.file("a.txt"), text], [LINES, `typed\n${LINES.replace("7", "seven")}`]);
  });

  it("is where the tools work, under the rules of its home", async () => {
    const s = await inRepository({ "a.txt": "alpha", ".gitignore": "*.local" });
    s.services.workspace.grants.add([{ kind: "command", words: ["touch"], operands: "paths", extras: [] }]);
    const w = await newWorktree(s);
    w.session.setMode("acceptEdits");
    s.replies.push(editing("a.txt", "alpha", "beta"), running("touch made.txt"), writing("x.local", "mine"));
    await w.session.send({ text: "Go" });
    assert.deepEqual([s.file("a.txt"), w.file("a.txt"), s.questions], ["alpha", "beta", []]);
    assert.deepEqual(await w.pending(), ["a.txt", "made.txt", "x.local"]);
  });

  it("has its MCP servers started there", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    const w = await newWorktree(s);
    const script = join(s.root, "node_modules/server.js");
    const [{ cwd, args }] = configsIn(w.session.services.workspace, [{ cwd: s.root, args: [script, `${s.root}/`] }]);
    assert.deepEqual([cwd, args], [w.root, [script, w.root]]);
  });

  it("holds a submodule's files, and opens at the folder that the user has open", async () => {
    const roots = ({ root }) => [join(root, "app")];
    const s = await scene({ files: { "app/a.txt": "a", "lib/l.txt": "l" }, roots });
    commitAll(join(s.root, "lib"));
    commitAll(s.root);
    const sessions = new Sessions(s.store.folder, join(s.folder, "worktrees"));
    const w = inWorktree(await sessions.createInWorktree(s.seat));
    w.write({ "a.txt": "A", "../lib/l.txt": `${w.file("../lib/l.txt")}L` });
    await w.apply();
    await sessions.closeAll();
    assert.deepEqual([s.file("app/a.txt"), s.file("lib/l.txt")], ["A", "lL"]);
  });

  it("needs a repository with a commit, and says so", async () => {
    const s = await scene();
    const sessions = new Sessions(s.store.folder, join(s.folder, "worktrees"));
    await assert.rejects(sessions.createInWorktree(s.seat), /needs a git repository/);
    git(s.root, "init", "-q");
    await assert.rejects(sessions.createInWorktree(s.seat), /at least one commit/);
  });
});

describe("applying a worktree", () => {
  it("brings new files, deletions, modes and links, and a folder in a file's place", async () => {
    const s = await inRepository({ "old/x.txt": "x", "run.sh": "r", swap: "file" });
    const w = await newWorktree(s);
    for (const name of ["old", "swap"]) rmSync(join(w.root, name), { recursive: true });
    w.write({ "deep/er/n.bin": Buffer.of(0, 255), "swap/in.txt": "in" });
    chmodSync(join(w.root, "run.sh"), 0o755);
    symlinkSync("run.sh", join(w.root, "link"));
    assert.deepEqual((await w.apply()).left, []);
    assert.deepEqual(readdirSync(s.root).sort(), [".git", "deep", "link", "run.sh", "swap"]);
    assert.deepEqual([s.file("deep/er/n.bin", "hex"), s.file("swap/in.txt")], ["00ff", "in"]);
    assert.equal(statSync(join(s.root, "run.sh")).mode & 0o111, 0o111);
    assert.deepEqual(await w.pending(), []);
  });

  it("merges with what the user has changed since, and then brings only what is new", async () => {
    const s = await inRepository({ "a.txt": LINES });
    const w = await newWorktree(s);
    s.write({ "a.txt": LINES.replace("1", "one") });
    w.write({ "a.txt": LINES.replace("7", "seven") });
    await w.apply();
    s.write({ "a.txt": s.file("a.txt").replace("seven", "SEVEN") });
    w.write({ "a.txt": w.file("a.txt").replace("4", "four") });
    await w.apply();
    assert.equal(s.file("a.txt"), "one\n2\n3\nfour\n5\n6\nSEVEN\n");
  });

  it("merges into a file that the user has saved with other line ends, and keeps those", async () => {
    const s = await inRepository({ "a.txt": LINES });
    const w = await newWorktree(s);
    s.write({ "a.txt": LINES.replaceAll("\n", "\r\n") });
    w.write({ "a.txt": LINES.replace("4", "four") });
    await w.apply();
    assert.equal(s.file("a.txt"), LINES.replace("4", "four").replaceAll("\n", "\r\n"));
  });

  it("works after git was killed halfway", async () => {
    const s = await inRepository({ "a.txt": "a" });
    const { session, worktree, write } = await newWorktree(s);
    write({ "a.txt": "b" });
    await s.sessions.close(session.id);
    writeFileSync(join(s.store.folder, `${worktree.name}.git/index.lock`), "");
    await inWorktree(await s.sessions.open(session.id, s.seat)).apply();
    assert.equal(s.file("a.txt"), "b");
  });

  async function inConflict() {
    const s = await inRepository({ "text.txt": "base\n", "data.bin": "\0", "edited.txt": "e", "deleted.txt": "d" });
    const w = await newWorktree(s);
    s.write({ "text.txt": "mine\n", "data.bin": "\0mine", "edited.txt": "mine" });
    w.write({ "text.txt": "theirs\n", "data.bin": "\0theirs", "deleted.txt": "theirs", "fine.txt": "fine" });
    rmSync(join(s.root, "deleted.txt"));
    rmSync(join(w.root, "edited.txt"));
    return { s, w };
  }

  it("changes nothing unless the user agrees, where there is a conflict", async () => {
    const { s, w } = await inConflict();
    assert.equal(await w.apply(), undefined);
    assert.ok(!existsSync(join(s.root, "fine.txt")));
  });

  it("leaves each conflict as the user has it, and names why", async () => {
    const { s, w } = await inConflict();
    const { left } = await w.apply("leave");
    assert.deepEqual(Object.fromEntries(left.map(({ name, why }) => [name, why])), {
      "data.bin": "both have changed it, and it is not text",
      "deleted.txt": "you have deleted it",
      "edited.txt": "you have changed it, and the worktree deletes it",
      "text.txt": "both have changed the same lines",
    });
    assert.deepEqual(
      ["text.txt", "data.bin", "edited.txt", "fine.txt"].map((name) => s.file(name)),
      ["mine\n", "\0mine", "mine", "fine"],
    );
    assert.equal((await w.pending()).length, 4);
  });

  it("settles the conflicts as the user has them if asked to", async () => {
    const { s, w } = await inConflict();
    await w.apply("keepMine");
    assert.deepEqual([s.file("text.txt"), s.file("fine.txt"), await w.pending()], ["mine\n", "fine", []]);
  });

  it("puts a file in a folder's place", async () => {
    const s = await inRepository({ "dir/a.txt": "a" });
    const w = await newWorktree(s);
    rmSync(join(w.root, "dir"), { recursive: true });
    w.write({ dir: "file" });
    await w.apply();
    assert.equal(s.file("dir"), "file");
  });

  it("puts both versions in a text if asked to", async () => {
    const { s, w } = await inConflict();
    assert.deepEqual((await w.apply("mark")).marked, ["text.txt"]);
    assert.equal(s.file("text.txt"), "<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> worktree\n");
  });

  it("writes nothing through a folder that has become a link", async () => {
    const s = await inRepository({ "dir/a.txt": "a" });
    const w = await newWorktree(s);
    w.write({ "dir/new.txt": "n" });
    rmSync(join(s.root, "dir"), { recursive: true });
    mkdirSync(join(s.folder, "outside"));
    symlinkSync(join(s.folder, "outside"), join(s.root, "dir"));
    assert.equal((await w.apply()).left.length, 1);
    assert.deepEqual(readdirSync(join(s.folder, "outside")), []);
  });

  it("never loses a line that either side wrote, whatever both do", async function () {
    this.timeout(90_000);
    const names = ["a", "b", "c", "d"];
    const s = await inRepository({ seed: "" });
    const deeds = fc.tuple(...names.map(() => fc.oneof(fc.constantFrom("keep", "delete"), fc.nat(6))));
    const act = (root, write, who, list) =>
      list.forEach((deed, index) => {
        if (deed === "delete") rmSync(join(root, names[index]));
        else if (deed !== "keep") write({ [names[index]]: LINES.split("\n").with(deed, who).join("\n") });
      });
    const holds = (root, name, who) =>
      existsSync(join(root, name)) && readFileSync(join(root, name), "utf8").includes(who);
    const property = fc.asyncProperty(deeds, deeds, fc.constantFrom("leave", "mark"), async (mine, theirs, choice) => {
      s.write(Object.fromEntries(names.map((name) => [name, LINES])));
      const w = await newWorktree(s);
      act(s.root, (files) => s.write(files), "mine", mine);
      act(w.root, w.write, "theirs", theirs);
      await w.apply(choice);
      const pending = await w.pending();
      for (const [index, name] of names.entries()) {
        if (typeof mine[index] === "number") assert.ok(holds(s.root, name, "mine"));
        if (typeof theirs[index] === "number") assert.ok(holds(s.root, name, "theirs") || pending.includes(name));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });
});

describe("removing a worktree", () => {
  it("asks first where it holds changes or commits", async () => {
    const s = await inRepository({ "a.txt": "a" });
    const w = await newWorktree(s);
    const losses = [];
    const refuse = async (loss) => (losses.push(loss), false);
    w.write({ "a.txt": "b" });
    await s.sessions.removeWorktree(w.session.id, refuse);
    git(w.root, "commit", "-qam", "Work");
    await w.apply();
    await s.sessions.removeWorktree(w.session.id, refuse);
    assert.deepEqual(losses, ["It holds changes that are not applied, to a.txt.", "It holds 1 commit on no branch."]);
    assert.equal(w.file("a.txt"), "b");
  });

  it("once applied lets the conversation go on at home, warm, knowing its files and able to rewind", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    const w = await newWorktree(s);
    s.replies.push(writing("new.txt", "one"));
    await w.session.send({ text: "Go" });
    await w.apply();
    await s.sessions.removeWorktree(w.session.id, () => assert.fail("Nothing would be lost."));
    assert.deepEqual([existsSync(w.root), git(s.root, "worktree", "list").split("\n").length], [false, 1]);
    const [before, home] = [s.last, await s.sessions.open(w.session.id, s.seat)];
    s.replies.push(writing("new.txt", "two"));
    await home.send({ text: "On" });
    assert.equal(s.file("new.txt"), "two");
    assert.equal(s.requests.at(-2).bill.read, before.bill.prompt);
    await home.send({ text: "/rewind 2" });
    assert.ok(!existsSync(join(s.root, "new.txt")));
  });

  it("asks first where it holds ignored files, which Apply names too", async () => {
    const s = await inRepository({ ".gitignore": "*.log\nnode_modules\n" });
    const w = await newWorktree(s);
    w.write({ "result.log": "r", "node_modules/a/index.js": "" });
    assert.deepEqual((await w.apply()).ignored, ["result.log"]);
    assert.equal(await w.worktree.loss(), "It holds ignored files, which Apply leaves: result.log.");
  });

  for (const [isApplied, changed] of [
    [true, ["a.txt"]],
    [false, []],
  ]) {
    it(`with a commit, ${isApplied ? "applied" : "discarded"}, leaves no path into it and no mode that acts unasked`, async () => {
      const s = await inRepository({ "a.txt": "alpha" });
      const w = await newWorktree(s);
      w.session.setMode("acceptEdits");
      s.replies.push(editing("a.txt", "alpha", "beta"));
      await w.session.send({ text: "Go" });
      git(w.root, "commit", "-qam", "Work");
      if (isApplied) await w.apply();
      await s.sessions.removeWorktree(w.session.id, async () => true);
      const home = await s.sessions.open(w.session.id, s.seat);
      assert.deepEqual(
        home.changedFiles().map(({ path }) => path),
        changed.map((name) => join(s.root, name)),
      );
      assert.equal(home.status().mode, "ask");
    });
  }

  it("by hand is told when the conversation opens", async () => {
    const s = await inRepository({ "a.txt": "a" });
    const w = await newWorktree(s);
    await s.sessions.close(w.session.id);
    assert.equal(inWorktree(await s.sessions.open(w.session.id, s.seat)).root, w.root);
    await s.sessions.close(w.session.id);
    rmSync(w.root, { recursive: true });
    const { log, services } = await s.sessions.open(w.session.id, s.seat);
    assert.match(log.records.at(-1).text, /Its worktree, .*, is gone/);
    assert.equal(services.workspace.paths.cwd, s.root);
  });
});
