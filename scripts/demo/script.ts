// Plays the model in the demo. Whatever the user types, it fixes the sample's bug first and reads logs from then on.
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
    text: "The total now counts quantities:\n\n```js\nconst sum = items.reduce((cents, { price, quantity }) => cents + price * quantity, 0);\n```\n\nSend any message and I'll go through the order logs, which makes the conversation grow. Click the figures under the message box to watch the cache.",
  },
];

const LOGS_PER_TURN = 6;

export function demoScript(msPerEvent: number): Script {
  const steps = [...FIX];
  let day = 0;
  const reviewLogs = (): Scripted[] => [
    ...Array.from({ length: LOGS_PER_TURN }, () => ({ calls: [readDay(day++)] })),
    {
      text: `I read ${LOGS_PER_TURN} more logs and found no wrong totals. Send another message to go on. Simmer compacts from the warm cache once that pays.`,
    },
  ];
  return ({ kind }: Received) => {
    if (kind !== "chat") return { text: SUMMARY, msPerEvent };
    if (steps.length === 0) steps.push(...reviewLogs());
    return { ...steps.shift(), msPerEvent };
  };
}
