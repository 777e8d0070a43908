import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../../util/async.ts";
import { MAX_JOB_OUTPUT_LENGTH, MAX_OUTPUT_LENGTH } from "../../util/limits.ts";
import { launch, type Launch } from "./launch.ts";
import { Output } from "./output.ts";
import { Processes } from "./processes.ts";

/** How long a process gets to clean up before it is killed. */
const GRACE_MS = 1000;
/** A process that outlives its shell by this much is left behind, and not just slow to go. */
const LINGER_MS = 200;
const MAX_POLL_MS = 1000;

export interface Ending {
  text: string;
  failed: boolean;
}

export const STOPPED: Ending = { text: "Stopped.", failed: true };
const CODE_UNKNOWN: Ending = { text: "It outlived its shell, so its exit code is not known.", failed: false };

export interface JobOrigin {
  command: string;
  callId: string;
  /** How far its conversation had come when it started. */
  since: number;
}

/** One command, and every process that comes of it. */
export class Job {
  /** Its number, once it has outlived its tool call. */
  id = 0;
  /** How its shell ended. */
  exit: Ending | undefined;
  /** How it ended, once its last process has. */
  ending: Ending | undefined;
  /** Set while a tool call waits for it. */
  onOutput: ((text: string) => void) | undefined;
  readonly ended: Promise<void>;
  readonly output = new Output(MAX_JOB_OUTPUT_LENGTH);
  private unread = new Output(MAX_OUTPUT_LENGTH);
  private readonly processes = new Processes();
  private readonly leftBehind: Promise<unknown>;
  private hasLingered = false;
  private isStopping = false;
  private onEnd: (() => void) | undefined;

  constructor(
    readonly origin: JobOrigin,
    how: Launch,
    /** What is to be said of its output, such as why the sandbox refused something. */
    readonly remarksOn: (output: string, isRunning: boolean) => Promise<string[]>,
  ) {
    const child = launch({ ...how, environment: { ...how.environment, ...this.processes.variable } });
    this.processes.begin(child.pid);
    for (const stream of [child.stdout, child.stderr])
      stream?.setEncoding("utf8").on("data", (text: string) => {
        this.output.add(text);
        this.unread.add(text);
        this.onOutput?.(text);
      });
    this.ended = new Promise((resolve) => (this.onEnd = resolve));
    child.on("error", (error) => {
      this.end({ text: `The shell did not start: ${error.message}`, failed: true });
    });
    this.leftBehind = new Promise((resolve) =>
      child.on("exit", (code, signal) => {
        this.exit = { text: signal ? `Ended by ${signal}.` : `Exit code ${code ?? 0}.`, failed: code !== 0 };
        setTimeout(resolve, LINGER_MS).unref();
      }),
    ).then(async () => {
      // On a busy machine, the last output of processes that have all ended may still be on its way.
      if (!this.ending && (await this.processes.living()).length === 0)
        await sleep(GRACE_MS, undefined, { ref: false });
      this.hasLingered = true;
    });
    child.on("close", () => void this.awaitLastProcess());
  }

  /** Until it ends, its shell does, the time is up or the signal fires. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const timeUp = new Promise((resolve) => (timer = setTimeout(resolve, ms)));
    await unlessAborted(Promise.race([this.ended, timeUp, ...(this.exit ? [] : [this.leftBehind])]), signal);
    clearTimeout(timer);
  }

  /** The output since the last call. */
  take(): Output {
    const { unread } = this;
    this.unread = new Output(MAX_OUTPUT_LENGTH);
    return unread;
  }

  async stop(): Promise<void> {
    if (this.ending) return;
    this.isStopping = true;
    await this.processes.signal("SIGTERM");
    await Promise.race([this.ended, sleep(GRACE_MS, undefined, { ref: false })]);
    await this.processes.signal("SIGKILL");
    this.end(STOPPED);
  }

  private async awaitLastProcess(): Promise<void> {
    for (let pause = 1; !this.ending && (await this.processes.living()).length > 0; pause *= 2)
      await sleep(Math.min(pause, this.isStopping ? LINGER_MS : MAX_POLL_MS));
    this.end(this.isStopping || !this.exit ? STOPPED : this.hasLingered ? CODE_UNKNOWN : this.exit);
  }

  private end(ending: Ending): void {
    this.ending ??= ending;
    this.processes.end();
    this.onEnd?.();
  }
}
