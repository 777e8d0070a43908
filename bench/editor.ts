// What the benchmarks in a real editor share.
import type { FrameLocator } from "playwright-core";
import { Profile } from "../scripts/editor/profile.ts";
import { Workbench } from "../scripts/editor/workbench.ts";
import type { Simulator } from "../simulator/server.ts";
import { ms } from "./report.ts";

/** For the focus to arrive, and for earlier work to end. */
export const SETTLE_MS = 1000;
/** The same work, by a command that is known to change no file and by one that is not. */
export const COMMANDS = ["cat", "env cat"];

export async function inEditor<Result>(
  simulator: Simulator,
  prepare: (profile: Profile) => unknown,
  measure: (workbench: Workbench) => Promise<Result>,
): Promise<Result> {
  const { url } = await simulator.start();
  const profile = new Profile({ settings: { "simmer.baseUrls": { anthropic: url }, "simmer.alwaysAllow": COMMANDS } });
  await prepare(profile);
  const workbench = await Workbench.open(profile);
  try {
    return await measure(workbench);
  } finally {
    await workbench.close();
    simulator.stop();
    profile.remove();
  }
}

/** When the first element that matches has been painted, on the clock that all frames share. */
export const paintOf = (view: FrameLocator, selector: string): Promise<number> =>
  view.locator("body").evaluate(async (body, wanted) => {
    while (!body.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.timeOrigin + performance.now();
  }, selector);

/** The browser reports tasks of 50 ms and more. Those of the editor's own frames are not the view's. */
export async function longTasks(view: FrameLocator, during: () => Promise<unknown>): Promise<string> {
  const observer = await view.locator("body").evaluateHandle(() => {
    const durations: number[] = [];
    new PerformanceObserver((list) => {
      for (const { name, duration } of list.getEntries()) if (name === "self") durations.push(duration);
    }).observe({ type: "longtask" });
    return durations;
  });
  await during();
  const durations = await observer.jsonValue();
  const seesOne = await observer.evaluate(async (seen) => {
    const before = seen.length;
    await new Promise((resolve) => setTimeout(resolve));
    for (const end = performance.now() + 60; performance.now() < end;);
    await new Promise((resolve) => setTimeout(resolve, 500));
    return seen.length > before;
  });
  if (!seesOne) throw new Error("The observer missed a task that was long on purpose.");
  return durations.length > 0 ? `${durations.length}, up to ${ms(Math.max(...durations))}` : "none";
}
