// Keys that `simmer-acp --login` has saved. They lie with the conversations, which no sandboxed command can read.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { getProxyForUrl } from "proxy-from-env";
import {
  flawInKey,
  HEADLESS_STORE,
  keySlot,
  parseJsonc,
  writePrivate,
  type KeySources,
  type Settings,
} from "../../session/index.ts";
import { unlessMissing } from "../../util/errors.ts";

const FILE = join(HEADLESS_STORE, "credentials.json");

async function savedKeys(): Promise<Record<string, string | undefined>> {
  const bytes = await readFile(FILE).catch(unlessMissing);
  return ((bytes && parseJsonc(bytes, FILE)) ?? {}) as Record<string, string>;
}

export const keySources = ({ baseUrls }: Settings): KeySources => ({
  environment: process.env,
  baseUrls,
  storedKey: async (slot) => (await savedKeys())[slot],
  proxyFor: getProxyForUrl,
  howToSetKey: "simmer-acp --login",
});

export async function logIn(settings: Settings): Promise<void> {
  const slot = keySlot(settings.provider, keySources(settings));
  process.stderr.write(`API key for ${slot.replace("@", " at ")}, or "-" to remove the saved one: `);
  // What is typed is not shown.
  const unseen = new Writable({
    write: (_chunk, _encoding, done): void => {
      done();
    },
  });
  const lines = createInterface({ input: process.stdin, output: unseen, terminal: process.stdin.isTTY });
  const key = String((await lines[Symbol.asyncIterator]().next()).value ?? "").trim();
  lines.close();
  process.stderr.write("\n");
  const flaw = key ? flawInKey(key) : "No key was typed.";
  if (flaw) throw new Error(`Nothing was saved. ${flaw}`);
  const saved = await savedKeys();
  if (key === "-" && !saved[slot]) throw new Error("No key is saved for it.");
  writePrivate(FILE, JSON.stringify({ ...saved, [slot]: key === "-" ? undefined : key }));
  process.stderr.write(`${key === "-" ? "Removed from" : "Saved in"} ${FILE}.\n`);
}
