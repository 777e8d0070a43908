import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { prose, seeded } from "../../simulator/samples.ts";
import { headless, textOf } from "../support/headless.ts";
import { cleanUp } from "../support/hooks.ts";
import { editing, reading, scene, SUMMARY } from "../support/scene.ts";

const BODY = prose(500_000);
const KILLS_PER_CONVERSATION = 20;

/** Each turn reads a file, and then turns another's first line from "on" to "off" and back. */
function script({ kind, blocks }) {
  if (kind !== "chat") return SUMMARY;
  const steps = blocks
    .slice(blocks.findLastIndex(({ text }) => text?.startsWith("Message ")))
    .filter(({ type }) => type === "result").length;
  return (
    [reading("notes.txt"), editing("big.txt", "<on>", "<off>"), editing("big.txt", "<off>", "<on>")][steps] ?? {
      text: "Done.",
    }
  );
}

async function survive(random) {
  const s = await scene({ script, files: { "big.txt": `<on>${BODY}`, "notes.txt": prose(2000) } });
  const acknowledged = new Set();
  let [count, client] = [0, await headless(s)];
  await client.say("Message 0.");
  for (let kill = 0; kill < KILLS_PER_CONVERSATION; kill++) {
    const sent = s.requests.length;
    const working = (async () => {
      for (;;) await client.say(random() < 0.2 ? "/compact" : `Message ${++count}.`);
    })().catch(() => undefined);
    await sleep(random() * 350);
    await client.end("SIGKILL");
    await working;
    // A message that reached the provider had been taken, whether or not its turn ended.
    for (const { raw } of s.requests.slice(sent))
      for (const [text] of raw.matchAll(/Message \d+\./g)) acknowledged.add(text);
    assert.ok([`<on>${BODY}`, `<off>${BODY}`].includes(s.file("big.txt")), "the edited file is half-written");
    client = await headless(s, client);
    const replayed = textOf(client, "user_message_chunk");
    assert.deepEqual(
      [...acknowledged].filter((text) => !replayed.includes(text)),
      [],
    );
  }
  assert.equal(await client.say("Message 0."), "end_turn");
  assert.ok(acknowledged.size > 3, "the kills came too early to test anything");
  assert.deepEqual(
    [...acknowledged].filter((text) => !s.last.raw.includes(text)),
    [],
  );
}

describe("a process that is killed", () => {
  it("at 200 random points loses no message, resumes, and leaves no file half-written", async () => {
    const random = seeded(1);
    for (let kills = 0; kills < 200; kills += KILLS_PER_CONVERSATION) await survive(random).finally(cleanUp);
  }).timeout(600_000);
});
