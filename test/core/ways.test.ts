import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { wayViewOf, waysAround } from "../../src/presenter/comparison.ts";
import { Presenter } from "../../src/presenter/presenter.ts";
import { tryWays } from "../../src/session/ways.ts";
import { gatherAccounts } from "../../src/spending/accounts.ts";
import { assertExtends } from "../support/audit.ts";
import { editing, held, MINUTE, reading, writing } from "../support/scene.ts";
import { until } from "../support/until.ts";
import { inRepository, inWorktree } from "../support/worktrees.ts";

/** The scene's conversation, now held by its registry. */
async function handedOver(s) {
  await s.session.close();
  return s.sessions.open(s.conversation.id, s.seat);
}

const ways = (s, parent, instructions, more = {}) =>
  tryWays(s.sessions, parent, { instructions, mode: "acceptEdits", ...more }, () => s.seat);

describe("trying several ways", () => {
  for (const [provider, model] of [
    ["anthropic", "claude-sonnet-5-6"],
    ["openai", "gpt-6.2-sol"],
    ["openai", "gpt-5.4-mini"],
  ]) {
    it(`reads 97% of each first request from the cache of ${model}, at about the quoted price`, async () => {
      const s = await inRepository({ "a.txt": "alpha", "AGENTS.md": "Be brief." }, { settings: { provider, model } });
      await s.grow(20_000, 5000);
      await s.idle(2 * MINUTE);
      const [last, parent] = [s.last, await handedOver(s)];
      const { usd } = parent.quote();
      const branches = await ways(s, parent, ["Use a map", "Use a list", "Use a set"]);
      await Promise.all(branches.map((branch) => branch.resume()));
      for (const first of s.requests.slice(-3)) {
        assertExtends(last, first);
        assert.ok(first.bill.read / first.bill.prompt >= 0.97, `${first.bill.read} of ${first.bill.prompt}`);
        assert.ok(Math.abs(first.usd - usd) < 0.002, `${first.usd} against ${usd}`);
      }
    });
  }

  it("gives each its own files, which it knows as its parent did, and compares them", async () => {
    const s = await inRepository({ "a.txt": "alpha\n" });
    await s.play(reading("a.txt"));
    const parent = await handedOver(s);
    const branches = await ways(s, parent, ["One", "Two"]);
    for (const [index, branch] of branches.entries()) {
      s.replies.push(writing("a.txt", `way ${index + 1}\n`), { text: `Reply ${index + 1}` });
      await branch.resume();
    }
    assert.equal(s.file("a.txt"), "alpha\n");
    const views = await Promise.all(
      waysAround(branches[0].log).map((way, index) => wayViewOf(way, new Presenter(branches[index], { views: [] }))),
    );
    assert.deepEqual(
      views.map(({ glance, reply, changes }) => [glance.state, reply, changes.files[0].patch.lines]),
      [1, 2].map((number) => ["done", `Reply ${number}`, ["-alpha", `+way ${number}`]]),
    );
    assert.equal(waysAround(parent.log), undefined);
  });

  it("gives each what was attached", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    const attached = { attachments: [{ label: "a.txt:1", text: "The selection" }] };
    for (const branch of await ways(s, await handedOver(s), ["One", "Two"], { attached })) {
      await branch.resume();
      assert.match(s.prompt, /The selection/);
    }
  });

  it("rewinds a way in its own files, even to before it began", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    await s.play(editing("a.txt", "alpha", "beta"));
    const [branch] = await ways(s, await handedOver(s), ["One", "Two"]);
    await branch.resume();
    await s.sessions.close(branch.id);
    const w = inWorktree(await s.sessions.open(branch.id, s.seat));
    await w.session.send({ text: "/rewind 2" });
    assert.deepEqual([s.file("a.txt"), w.file("a.txt")], ["beta", "alpha"]);
  });

  it("starts in the place of an earlier message, with the files of that time and still warm", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    await s.grow(20_000, 5000);
    const earlier = s.last;
    s.replies.push(editing("a.txt", "alpha", "beta"));
    await s.say("The later wish");
    const [before, parent] = [s.logged("user").at(-1).id, await handedOver(s)];
    assert.equal(parent.quote({ before }).cachedTokens, earlier.bill.prompt);
    const [branch] = await ways(s, parent, ["One", "Two"], { before });
    await branch.resume();
    assert.deepEqual([s.file("a.txt"), inWorktree(branch).file("a.txt")], ["beta", "alpha"]);
    assert.equal(s.last.bill.read, earlier.bill.prompt);
    assert.doesNotMatch(s.last.raw, /later wish/);
  });

  it("from a worktree takes along what that has not applied", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    const w = inWorktree(await s.sessions.createInWorktree(s.seat));
    w.write({ "a.txt": "beta" });
    const [branch] = (await ways(s, w.session, ["One", "Two"])).map(inWorktree);
    await s.sessions.removeWorktree(w.session.id, async () => true);
    await branch.apply();
    assert.equal(s.file("a.txt"), "beta");
  });

  it("leaves nothing behind if one cannot be started", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    await s.say("Hello");
    const parent = await handedOver(s);
    await assert.rejects(ways(s, parent, ["One"]), /Give 2 or 3 instructions/);
    await assert.rejects(ways(s, parent, ["One", "word ".repeat(2_000_000)]), /this model takes up to/);
    assert.deepEqual([readdirSync(join(s.folder, "worktrees")), (await s.sessions.list()).length], [[], 1]);
  });

  it("counts what the ways cost under the user's own folder", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    const [branch] = await ways(s, await handedOver(s), ["One", "Two"]);
    await branch.resume();
    let accounts;
    for await (const gathered of gatherAccounts([s.store.folder])) ({ accounts } = gathered);
    assert.deepEqual(
      accounts.map(({ workspace }) => workspace),
      [s.root],
    );
  });
});

describe("a branch", () => {
  it("keeps a message that was queued", async () => {
    const s = await inRepository({ "a.txt": "alpha" });
    const [parent, hold] = [await handedOver(s), held({ text: "word ".repeat(50) })];
    s.replies.push(hold.reply);
    const turn = parent.send({ text: "First" });
    await until(() => hold.started);
    await parent.enqueue({ text: "Queued" });
    const branch = await s.sessions.branch(parent.id, s.seat);
    hold.release();
    await turn;
    assert.deepEqual(
      [...branch.log.queue.values()].map(({ input }) => input.text),
      ["Queued"],
    );
  });
});
