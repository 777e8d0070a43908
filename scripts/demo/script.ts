// Plays the model in the demo. Whatever the user types, it fixes the sample's bug first and reads logs from then on.
// In a worktree, it rounds the discount in one of three ways.
import type { ScriptedCall } from "../../simulator/dialect.ts";
import type { Received, Script, Scripted } from "../../simulator/server.ts";
import { LOG_COUNT } from "./project.ts";

export const DEMO_BANNER = "Simulated provider: replies are scripted, and nothing is billed.";

export const SUMMARY = `<summary>
**Goal:** make cart totals right, then review the order logs.

**State:** \`src/cart.js:2\` multiplies by the quantity, and \`node test/cart.js\` passes. The logs read so far show no wrong totals.

**Next:** the remaining logs.
</summary>`;

const read = (path: string): ScriptedCall => ({ name: "read", input: { path } });
export const readDay = (day: number): ScriptedCall => read(`logs/day-${(day % LOG_COUNT) + 1}.log`);

const todos = (done: number): ScriptedCall => ({
  name: "todo",
  input: {
    items: ["Find the cause", "Fix it", "Run the test"].map((text, index) => ({
      text,
      status: index < done ? "done" : index === done ? "active" : "pending",
    })),
  },
});

export const FIX: Scripted[] = [
  {
    thinking: "The test says what is expected, so read it beside the code.",
    text: "I'll look at the cart and its test.",
    calls: [todos(0), read("src/cart.js"), read("test/cart.js")],
  },
  {
    text: "`src/cart.js:2` adds each price once and ignores the quantity.",
    calls: [
      todos(1),
      {
        name: "edit",
        input: {
          path: "src/cart.js",
          old_text: "{ price }) => cents + price",
          new_text: "{ price, quantity }) => cents + price * quantity",
        },
      },
    ],
  },
  { calls: [{ name: "shell", input: { command: "node test/cart.js" } }, todos(3)] },
  {
    text: "The total now counts quantities:\n\n```js\nconst sum = items.reduce((cents, { price, quantity }) => cents + price * quantity, 0);\n```\n\nNext, you can:\n\n- Send any message. I'll go through the order logs, which makes the conversation grow. Click the figures under the message box to watch the cache.\n- Click **Try it several ways**, the fork under the message box. Have one way round the total down, and another round the discount.\n- Click **+** to start another conversation while this one works.",
  },
];

const ROUNDING = "return Math.round(sum * (1 - discountPercent / 100));";

const WAYS: [wish: RegExp, code: string, reply: string][] = [
  [
    /down|floor/i,
    "return Math.floor(sum * (1 - discountPercent / 100));",
    "The total now rounds down, so a customer never pays a part of a cent. It is one line, in `src/cart.js:3`.",
  ],
  [
    /discount/i,
    "const discount = Math.round((sum * discountPercent) / 100);\n  return sum - discount;",
    "The discount is now rounded by itself and then taken off, so a receipt's lines add up to its total.",
  ],
  [
    /bank|even/i,
    "const exact = sum * (100 - discountPercent);\n  const cents = Math.floor(exact / 100);\n  return exact % 100 === 50 ? cents + (cents % 2) : Math.round(exact / 100);",
    "Half a cent now goes to the even cent, as banks round. Over many orders neither side gains, but the code is longer.",
  ],
];

function stepsOfWay(instruction: string, index: number): Scripted[] {
  const [, code, text] = WAYS.find(([wish]) => wish.test(instruction)) ?? WAYS[index % WAYS.length] ?? [];
  return [{ calls: [{ name: "edit", input: { path: "src/cart.js", old_text: ROUNDING, new_text: code } }] }, { text }];
}

/** Answers only the requests that come from a worktree. */
export function worktreeScript(): (request: Received) => Scripted | undefined {
  const steps = new Map<string, Scripted[]>();
  return ({ raw, blocks }) => {
    const folder = raw.match(/[\w-]+(?= \(relative paths start here)/g)?.at(-1) ?? "";
    if (!/-[0-9a-f]{6}$/.test(folder)) return undefined;
    if (!steps.has(folder)) steps.set(folder, stepsOfWay(blocks.at(-1)?.text ?? "", steps.size));
    return steps.get(folder)?.shift() ?? { text: "That is all that the demo does in a worktree." };
  };
}

export const SUBAGENT_STEPS: Scripted[] = [
  { calls: [readDay(LOG_COUNT - 1)] },
  { calls: [readDay(LOG_COUNT - 2)] },
  { text: "The refunds in two logs add up." },
];

const LOGS_PER_TURN = 6;

export function demoScript(msPerEvent: number): Script {
  const inWorktree = worktreeScript();
  let day = 0;
  const reviewLogs = (): Scripted[] => [
    { calls: [{ name: "task", input: { prompt: "Check the refund logs for wrong totals." } }] },
    ...Array.from({ length: LOGS_PER_TURN }, () => ({ calls: [readDay(day++)] })),
    {
      text: `I read ${LOGS_PER_TURN} more logs and found no wrong totals. Send another message to go on. Simmer compacts from the warm cache once that pays.`,
    },
  ];
  /** By conversation. The first one fixes the bug. */
  const steps = new Map<string, Scripted[]>();
  const next = ({ headers, raw }: Received): Scripted | undefined => {
    const id = String(headers["x-session-id"]);
    const first = raw.includes("You are now a subagent") ? SUBAGENT_STEPS : steps.size === 0 ? FIX : [];
    const own = steps.get(id) ?? [...first];
    steps.set(id, own);
    if (own.length === 0) own.push(...reviewLogs());
    return own.shift();
  };
  return (request) => ({
    ...(request.kind === "chat" ? (inWorktree(request) ?? next(request)) : { text: SUMMARY }),
    msPerEvent,
  });
}
