// A provider that answers at once, so that the time between its requests is the agent's own.
import { Simulator, type Received, type Scripted } from "../simulator/server.ts";
import { median } from "./report.ts";
import { ScriptedModel } from "./scripted-model.ts";
import type { Workload } from "./workload.ts";

export class Pacer {
  readonly simulator = new Simulator({ script: (request): Scripted => this.reply(request), forgetful: true });
  private readonly model: ScriptedModel;
  private readonly stepsMs: number[] = [];
  private lastSingleCall: Received | undefined;

  constructor(private readonly workload: Workload) {
    this.model = new ScriptedModel(workload);
  }

  /** Plays every turn, and gives the median time from a reply with one call to the next request. */
  async msPerStep(say: (prompt: string) => Promise<unknown>, command = "cat"): Promise<number> {
    this.model.command = command;
    this.stepsMs.length = 0;
    for (const { prompt, steps } of this.workload.turns) {
      this.model.steps = [...steps];
      await say(prompt);
    }
    if (this.model.steps.length > 0 || this.model.cutResults > 0) throw new Error("The agent did not do the work.");
    return median(this.stepsMs);
  }

  get turnIsOver(): boolean {
    return this.model.steps.length === 0;
  }

  private reply(request: Received): Scripted {
    const reply = this.model.reply(request);
    if (request.kind !== "chat") return reply;
    if (this.lastSingleCall?.answeredAt) this.stepsMs.push(request.receivedAt - this.lastSingleCall.answeredAt);
    this.lastSingleCall = reply.calls?.length === 1 ? request : undefined;
    return reply;
  }
}
