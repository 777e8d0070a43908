import assert from "node:assert/strict";
import { Presenter } from "../../src/presenter/presenter.ts";
import { editing, scene, writing } from "../support/scene.ts";

async function afterTwoTurns() {
  const s = await scene({ files: { "a.txt": "one", "b.txt": "one" } });
  await s.play(editing("a.txt", "one", "two"), editing("b.txt", "one", "two"));
  await s.say("Only talk");
  await s.play(editing("a.txt", "two", "three"), writing("c.txt", "new"));
  const turns = new Presenter(s.session).transcript.start().rows.filter(({ kind }) => kind === "changes");
  return Object.assign(s, { turns });
}

describe("reviewing", () => {
  it("gives each turn that changed files a row, with just its own changes", async () => {
    const s = await afterTwoTurns();
    const textsOf = ({ from, to }) =>
      s.session
        .changedBetween(from, to)
        .map(({ before, after }) => [before, after].map((side) => side && String(s.conversation.blobs.get(side.hash))));
    assert.deepEqual(s.turns.map(textsOf), [
      [
        ["one", "two"],
        ["one", "two"],
      ],
      [
        ["two", "three"],
        [undefined, "new"],
      ],
    ]);
  });

  it("reverts one file, tells the model, and can be undone", async () => {
    const s = await afterTwoTurns();
    await s.session.revert(`${s.root}/a.txt`, s.turns[1].from, async (_, overwrites) => !overwrites);
    assert.deepEqual(
      ["a.txt", "b.txt", "c.txt"].map((name) => s.file(name)),
      ["two", "two", "new"],
    );
    assert.deepEqual(s.logged("rewound")[0].left, []);
    assert.match(s.logged("note").at(-1).text, /put these files back[^]*a\.txt/);
    await s.session.undoRewind();
    assert.equal(s.file("a.txt"), "three");
  });

  it("says when a revert would take the user's own change too", async () => {
    const s = await afterTwoTurns();
    s.write({ "a.txt": "mine" });
    await s.session.revert(`${s.root}/a.txt`, 0, async (_, overwrites) => !overwrites);
    assert.equal(s.file("a.txt"), "mine");
  });
});
