import type { Forecast } from "../cache/forecast.ts";
import { callsIn, type Call, type StopReason } from "../log/content.ts";
import type { Conversation } from "../log/conversation.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Answer } from "../request/sender.ts";

export type TurnEnd = Exclude<StopReason, "tools"> | "paused";

export interface Steps {
  conversation: Conversation;
  /** Moves queued messages, and notes on what has changed, into the prompt. */
  admit: () => Promise<void>;
  mayContinue: () => Promise<boolean>;
  fit: () => Promise<Forecast>;
  ask: (forecast: Forecast) => Promise<Answer>;
  recoverFromOverflow: () => Promise<void>;
  run: (calls: readonly Call[]) => Promise<void>;
}

/** Two refusals of a prompt can be mended, each once. */
async function askWithRecovery(steps: Steps, signal: AbortSignal): Promise<Answer | undefined> {
  const { conversation } = steps;
  const remedies = new Map<string, () => unknown>([
    ["overflow", steps.recoverFromOverflow],
    // Writing the same head again is a declared rewrite, which drops the thinking.
    [
      "staleReasoning",
      (): unknown => conversation.append({ type: "setup", setup: conversation.head, cause: "settings" }),
    ],
  ]);
  for (;;) {
    const forecast = await steps.fit();
    if (signal.aborted) return undefined;
    try {
      return await steps.ask(forecast);
    } catch (error) {
      const remedy = error instanceof ProviderError && remedies.get(error.kind);
      if (!remedy) throw error;
      remedies.delete(error.kind);
      await remedy();
    }
  }
}

/** Asks the model and runs its calls, until it has nothing more to do and the user nothing more to say. */
export async function runTurn(steps: Steps, signal: AbortSignal): Promise<TurnEnd> {
  const { conversation } = steps;
  const stopped = (): boolean => signal.aborted;
  while (!stopped()) {
    await steps.admit();
    if (!(await steps.mayContinue())) return stopped() ? "cancelled" : "paused";
    const answer = await askWithRecovery(steps, signal);
    if (!answer) break;
    const { blocks, stop } = answer;
    conversation.append({ type: "assistant", blocks, stop });
    const calls = callsIn(blocks);
    if (calls.length > 0) await steps.run(calls);
    else if (conversation.queue.size === 0) return stop === "tools" ? "end" : stop;
  }
  return "cancelled";
}
