import assert from "node:assert/strict";
import { untilOutdatedMs } from "../../src/presenter/glance.ts";
import { Presenter } from "../../src/presenter/presenter.ts";
import { MINUTE, scene } from "../support/scene.ts";

describe("an open conversation", () => {
  it("keeps the model chosen before its first message, and still starts with the instructions of that moment", async () => {
    const s = await scene();
    await s.session.setModel({ provider: "anthropic", model: "claude-opus-5-6", effort: "default" });
    s.write({ "AGENTS.md": "Written since." });
    await s.say("Hello");
    assert.match(s.last.raw, /^\{"model":"claude-opus-5-6"/);
    assert.match(s.conversation.head.system, /Written since/);
    assert.deepEqual(s.labels, ["coldStart"]);
  });

  it("wakes its views once, when its cache expires, and never again", async () => {
    const s = await scene({ settings: { "compaction.whenIdle": false } });
    const presenter = new Presenter(s.session);
    assert.equal(untilOutdatedMs(presenter), undefined);
    await s.say("Hello");
    assert.equal(Math.round(untilOutdatedMs(presenter) / MINUTE), 60);
    await s.idle(61 * MINUTE);
    assert.equal(untilOutdatedMs(presenter), undefined);
  });

  for (const [expectsUser, kinds] of [
    [true, ["keepAlive"]],
    [false, []],
  ]) {
    it(`is ${expectsUser ? "" : "not "}kept warm where the user is ${expectsUser ? "" : "not "}expected back`, async () => {
      const s = await scene({ settings: { "cache.retention": "short" } });
      s.session.expectsUser = () => expectsUser;
      await s.grow(20_000, 5000);
      await s.idle(5 * MINUTE);
      assert.deepEqual(
        s.kinds.filter((kind) => kind !== "chat"),
        kinds,
      );
    });
  }
});
