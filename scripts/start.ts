// Opens a real editor with Simmer in it, on a sample project. With no API key, the simulator plays the provider.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Simulator } from "../simulator/server.ts";
import { presetOf, PROVIDERS } from "../src/providers/presets.ts";
import { SAMPLE_FILES } from "./demo/project.ts";
import { DEMO_BANNER, demoScript } from "./demo/script.ts";
import { startCodeServer } from "./editor/code-server.ts";
import { prepareDesktop } from "./editor/desktop.ts";
import { Profile, VSIX } from "./editor/profile.ts";
import { editorKind } from "./tools.ts";

const MS_PER_EVENT = 60;

const provider = PROVIDERS.find((name) => process.env[presetOf(name).keyVariable ?? ""]);
const simulator = provider ? undefined : await new Simulator({ script: demoScript(MS_PER_EVENT) }).start();
const settings = simulator
  ? // A small working size, so that a newcomer sees a compaction after a few messages.
    {
      "simmer.baseUrls": { anthropic: simulator.url },
      "simmer.banner": DEMO_BANNER,
      "simmer.model": "claude-sonnet-5",
      "simmer.compaction.warmWorkingSize": 30_000,
    }
  : { "simmer.provider": provider };
const profile = new Profile({
  files: SAMPLE_FILES,
  settings,
  environment: provider ? process.env : {},
  usedByHand: true,
});
profile.commit();
const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
console.log(`\n${provider ? `Using your ${presetOf(provider).label} key.` : `No API key is set. ${DEMO_BANNER}`}`);
console.log('Click the pot in the activity bar, and ask: "The cart total is wrong. Fix it."');

if (editorKind() === "desktop") {
  const { executablePath, args } = await prepareDesktop(profile, VSIX);
  const editor = spawn(executablePath, args, { env: profile.environment, stdio: "ignore" });
  await Promise.race([once(editor, "exit"), interrupted]);
  editor.kill();
} else {
  const password = randomUUID().slice(0, 13);
  const server = await startCodeServer(profile, { vsix: VSIX, password });
  console.log(
    `\nOpen ${server.url}/?folder=${profile.root}\nPassword: ${password}\nCtrl+C ends the editor and deletes the sample.`,
  );
  await interrupted;
  await server.stop();
}
simulator?.stop();
profile.remove();
