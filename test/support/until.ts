import { setTimeout as sleep } from "node:timers/promises";

export async function until(condition, what = String(condition), patienceMs = 30_000) {
  for (const deadline = performance.now() + patienceMs; !(await condition()); await sleep(5)) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
  }
}
