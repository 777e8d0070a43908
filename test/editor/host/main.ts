// The entry that either editor runs in its extension host. A browser has no exit code, so results go to a file too.
import { renameSync, writeFileSync } from "node:fs";
import Mocha from "mocha";
import { mochaHooks } from "../../support/hooks.ts";

export async function run() {
  const mocha = new Mocha({ timeout: 60_000, rootHooks: mochaHooks });
  mocha.suite.emit("pre-require", globalThis, "suite", mocha);
  await import("./suite.ts");
  const results = {};
  await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on("pass", ({ title }) => (results[title] = "passed"))
      .on("fail", ({ title }, error) => (results[title] = error.stack));
  });
  const path = process.env.SIMMER_RESULTS;
  writeFileSync(`${path}.part`, JSON.stringify(results));
  renameSync(`${path}.part`, path);
}
