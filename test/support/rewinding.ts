// What the tests of rewinding share.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Session } from "../../src/session/session.ts";
import { afterTest } from "./hooks.ts";
import { queuedScript, running } from "./scene.ts";

export const namesOf = (files) => files.map(({ name }) => name);

export const doubtfulIn = ({ doubtful }) => doubtful.flatMap(({ files }) => files);

/** As a user who answers every doubt with "that was the command". */
export const acceptingDoubts = (offer) => ({
  conversation: true,
  paths: [...offer.sure, ...doubtfulIn(offer)].map(({ path }) => path),
});

export const sh = (s, line) => execFileSync("bash", ["-ec", line], { cwd: s.root, encoding: "utf8" });

export const COMMIT_ALL = "git init -q; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm First";

/** Rewinds the last turns, and returns what the log says of it. */
export async function rewound(s, turns = "") {
  await s.say(`/rewind ${turns}`);
  return s.logged("rewound").at(-1);
}

/** A command that pauses between two parts, for as long as `meanwhile` takes. */
export function pausing(s, meanwhile, first = "true", second = "true") {
  const go = join(s.folder, `go-${randomUUID()}`);
  const word = `paused-${basename(go)}`;
  const stopListening = s.session.on(async ({ type, text }) => {
    if (type !== "printed" || !text.includes(word)) return;
    stopListening();
    try {
      await meanwhile();
    } finally {
      writeFileSync(go, "");
    }
  });
  return running(`${first}; echo ${word}; until [ -e ${go} ]; do sleep 0.005; done; ${second}`);
}

/** Another conversation in the same workspace, with a model that gives it these replies and no other's. */
export async function otherConversation(s) {
  const session = new Session(await s.store.create(), s.host);
  afterTest(() => session.close());
  const { script } = s.simulator.options;
  const own = queuedScript();
  s.simulator.options.script = (request) =>
    (request.headers["x-session-id"] === session.id ? own.script : script)(request);
  return (...replies) => {
    own.replies.push(...replies);
    return session.send({ text: "The other one." });
  };
}
