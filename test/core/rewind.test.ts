import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { planRestore, restore } from "../../src/session/restore.ts";
import { calling, editing, running, scene } from "../support/scene.ts";

const lastMessage = (s) => s.logged("user").at(-1).id;

describe("rewind", () => {
  it("returns the message, and the next request reads the cache up to it", async () => {
    const s = await scene();
    await s.play({ thinking: "Kept thought.", text: "First." });
    await s.grow(6000);
    const before = s.last;
    await s.say("A wrong turn");
    assert.equal((await s.agent.rewind(lastMessage(s))).text, "A wrong turn");
    await s.say("A better one");
    assert.equal(s.last.bill.read, before.bill.prompt);
    assert.doesNotMatch(s.prompt, /wrong turn/);
  });

  it("keeps rewound messages out of checkpoints and recall", async () => {
    const s = await scene();
    await s.grow(6000);
    await s.say("The password is swordfish");
    const rewound = lastMessage(s);
    await s.agent.compact();
    await s.agent.rewind(rewound);
    await s.play(calling("recall", { query: "password is" }), calling("recall", { address: rewound }));
    await s.agent.compact();
    await s.say("Go on");
    assert.deepEqual(
      s
        .logged("result")
        .slice(-2)
        .map(({ text }) => text),
      ["No matches.", `Nothing is stored at address ${rewound}.`],
    );
    assert.doesNotMatch(s.last.raw, /swordfish/);
  });

  it("restores what edits and commands changed, and leaves git's index and history alone", async () => {
    const binary = Buffer.of(0, 255, 13, 10);
    const s = await scene({
      files: { "a.txt": "one\r\n", "b.bin": binary, "c.txt": "c", "mine.txt": "x" },
      host: { watchesCommands: true },
    });
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
        cwd: s.root,
        encoding: "utf8",
      });
    git("init", "-q");
    git("add", "a.txt", "b.bin");
    git("commit", "-qm", "First");
    git("add", "c.txt");
    const gitState = () => [s.file(".git/index", "hex"), git("for-each-ref"), git("count-objects")];
    const before = gitState();
    await s.play(
      editing("a.txt", "one", "two"),
      running("echo three >> a.txt; rm b.bin; echo new > 'new file.txt'; echo d > c.txt"),
    );
    s.write({ "mine.txt": "y" });
    const plan = await planRestore(s.conversation, s.host.files, lastMessage(s));
    assert.ok(plan.length === 4 && plan.every(({ overwritesUser }) => !overwritesUser));
    await restore(s.conversation, s.host.files, plan);
    assert.deepEqual(
      [s.file("a.txt"), s.file("b.bin", null), s.file("c.txt"), s.file("mine.txt")],
      ["one\r\n", binary, "c", "y"],
    );
    assert.throws(() => s.file("new file.txt"));
    assert.deepEqual(gitState(), before);
    await s.say("Again");
    assert.match(s.prompt, /put these files back to an earlier version:\n.*a\.txt/);
    assert.equal(s.labels.at(-1), "hit");
  });

  it("looks over the workspace only for a command that can change it, and then sees every change", async () => {
    const s = await scene({ files: { "a.txt": "a" }, host: { watchesCommands: true } });
    const changedBy = async (command) => (await s.play(running(command))).changes?.map(({ path }) => basename(path));
    assert.equal(await changedBy("cat a.txt | wc -c && ls"), undefined);
    assert.equal(existsSync(join(dirname(s.conversation.path), "snapshots-0")), false);
    assert.equal(await changedBy("true"), undefined);
    assert.deepEqual(await changedBy("cat a.txt > b.txt"), ["b.txt"]);
    assert.deepEqual(await changedBy("echo $(rm a.txt)"), ["a.txt"]);
    assert.deepEqual(await changedBy("ls | tee b.txt"), ["b.txt"]);
  });

  it("knows when restoring would overwrite the user's own edits, later or in between", async () => {
    const s = await scene({ files: { "a.txt": "a", "b.txt": "b", "c.txt": "c" } });
    await s.play(editing("a.txt", "a", "a1"), editing("b.txt", "b", "b1"), editing("c.txt", "c", "c1"));
    const message = lastMessage(s);
    s.write({ "a.txt": "a1 mine", "b.txt": "b1 mine" });
    await s.play(editing("b.txt", "b1", "b2"));
    const plan = await planRestore(s.conversation, s.host.files, message);
    assert.deepEqual(
      plan.map(({ overwritesUser }) => overwritesUser),
      [true, true, false],
    );
  });
});
