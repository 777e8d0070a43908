// The demo's sample project: one small bug, and enough logs to fill a context.
import { prose } from "../../simulator/samples.ts";

export const LOG_COUNT = 40;

const CART = `export function total(items, discountPercent = 0) {
  const sum = items.reduce((cents, { price }) => cents + price, 0);
  return Math.round(sum * (1 - discountPercent / 100));
}
`;

const TEST = `import assert from "node:assert/strict";
import { total } from "../src/cart.js";

assert.equal(total([{ price: 250, quantity: 2 }]), 500);
assert.equal(total([{ price: 1000, quantity: 1 }], 10), 900);
console.log("2 checks passed");
`;

export const SAMPLE_FILES: Record<string, string> = {
  "package.json": '{ "name": "shop", "type": "module" }\n',
  "AGENTS.md": "Prices are whole cents. Run `node test/cart.js` after a change.\n",
  "src/cart.js": CART,
  "test/cart.js": TEST,
  ...Object.fromEntries(
    Array.from({ length: LOG_COUNT }, (_, day) => [
      `logs/day-${day + 1}.log`,
      prose(6000 + ((day * 3700) % 11_000), day),
    ]),
  ),
};
