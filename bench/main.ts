// `npm run bench -- [--seed N] [PART…]` prints the tables of docs/benchmarks.md.
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/util/errors.ts";
import { activation } from "./activation.ts";
import { conversations } from "./conversations.ts";
import { bills, settings } from "./cost.ts";
import { fiveWays } from "./five-ways.ts";
import { headless } from "./headless.ts";
import { lookups } from "./lookups.ts";
import { peers } from "./peers/main.ts";
import { rewinds } from "./rewinds.ts";
import { sandbox } from "./sandbox.ts";
import { spending } from "./spending.ts";
import { together } from "./together.ts";
import { workspaces } from "./workspaces.ts";
import { worktrees } from "./worktrees.ts";

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: {
    seed: { ...text, default: "1" },
    traces: text,
    model: { ...text, default: "claude-sonnet-5-6" },
    agents: text,
  },
  allowPositionals: true,
});

const USUAL = {
  bills,
  fiveWays,
  settings,
  headless,
  lookups,
  rewinds,
  sandbox,
  activation,
  conversations,
  together,
  workspaces,
  worktrees,
  spending,
};
const PARTS = new Map<string, (seed: number) => Promise<void>>([
  ...Object.entries(USUAL),
  // It installs other agents and takes long, so it runs only when it is named.
  [
    "peers",
    (seed): Promise<void> => {
      const traces = values.traces && resolve(process.env.INIT_CWD ?? "", values.traces);
      return peers({ seed, traces, model: values.model }, values.agents?.split(","));
    },
  ],
]);

try {
  const parts = (positionals.length > 0 ? positionals : Object.keys(USUAL)).map((name) => {
    const part = PARTS.get(name);
    if (!part) throw new Error(`There is no part "${name}". Choose from: ${[...PARTS.keys()].join(", ")}.`);
    return part;
  });
  for (const part of parts) await part(Number(values.seed));
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
