import { setImmediate as yieldToOthers } from "node:timers/promises";

/** Many changes come in a burst. The returned function runs `run` once, a little after the first of them. */
export function coalesced(delayMs: number, run: () => void): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  return () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      run();
    }, delayMs);
  };
}

const SLICE_MS = 10;

/** Await the returned function in a long loop of synchronous work, and the host stays responsive. */
export function pacer(sliceMs: number = SLICE_MS): () => Promise<void> | undefined {
  let due = performance.now() + sliceMs;
  return () =>
    performance.now() < due ? undefined : yieldToOthers().then(() => void (due = performance.now() + sliceMs));
}

/** Settles as `work` does, or with undefined as soon as the signal fires. The work itself goes on. */
export async function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
  let giveUp = (): void => undefined;
  const gaveUp = new Promise<undefined>((resolve) => (giveUp = resolve.bind(undefined, undefined)));
  signal.addEventListener("abort", giveUp);
  if (signal.aborted) giveUp();
  try {
    return await Promise.race([gaveUp, work]);
  } finally {
    signal.removeEventListener("abort", giveUp);
  }
}
