// Runs host/suite.ts inside the editor's extension host, and reports each of its tests here.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import { startBrowser, startCodeServer } from "../../scripts/editor/code-server.ts";
import { desktopExecutable } from "../../scripts/editor/desktop.ts";
import { Profile } from "../../scripts/editor/profile.ts";
import { editorKind, PROJECT, TOOLS } from "../../scripts/tools.ts";
import { until } from "../support/until.ts";

const SUITE = join(PROJECT, "test/editor/host");
const BUNDLE = join(TOOLS, "host-suite.cjs");

async function runInBrowser(profile, isDone) {
  const [server, browser] = await Promise.all([startCodeServer(profile, {}), startBrowser()]);
  try {
    const remote = (path) => `vscode-remote://${new URL(server.url).host}${path}`;
    const payload = [
      ["extensionDevelopmentPath", remote(PROJECT)],
      ["extensionTestsPath", remote(BUNDLE)],
      ["skipWelcome", "true"],
    ];
    const page = await browser.newPage();
    await page.goto(
      `${server.url}/?${new URLSearchParams({ folder: profile.root, payload: JSON.stringify(payload) })}`,
    );
    await until(isDone, "the suite's results", 180_000);
  } finally {
    await browser.close().finally(server.stop);
  }
}

async function runOnDesktop(profile) {
  await runTests({
    vscodeExecutablePath: await desktopExecutable(),
    extensionDevelopmentPath: PROJECT,
    extensionTestsPath: BUNDLE,
    extensionTestsEnv: profile.environment,
    launchArgs: [profile.root, ...profile.runArguments],
  });
}

describe("in the extension host", () => {
  let results;

  before(async function () {
    this.timeout(240_000);
    await build({
      entryPoints: [join(SUITE, "main.ts")],
      outfile: BUNDLE,
      bundle: true,
      platform: "node",
      external: ["vscode", "mocha"],
      mainFields: ["module", "main"],
      logLevel: "error",
    });
    const profile = new Profile({});
    const path = (profile.environment.SIMMER_RESULTS = join(profile.folder, "results.json"));
    await (editorKind() === "desktop" ? runOnDesktop(profile) : runInBrowser(profile, () => existsSync(path)));
    results = JSON.parse(readFileSync(path, "utf8"));
    profile.remove();
  });

  const titles = [...readFileSync(join(SUITE, "suite.ts"), "utf8").matchAll(/^ {2}it\("(.+)",/gm)].map(
    ([, title]) => title,
  );
  for (const title of titles) it(title, () => assert.equal(results[title], "passed"));

  it("ran exactly those tests", () => assert.deepEqual(Object.keys(results), titles));
});
