import type { ChildProcess } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { MAX_OUTPUT_LENGTH } from "../../util/limits.ts";
import { cutMiddle } from "../../util/text.ts";
import { isPosixShell, killTree, launch, type Shell } from "./launch.ts";

/** How long a process gets to clean up before it is killed. */
const GRACE_MS = 1000;
/** A shell that has exited may have left a child that holds its output open. */
const DRAIN_MS = 200;

/** One command and its process tree. */
export class Job {
  /** How it ended, once every process that holds its output has. */
  ending: { text: string; failed: boolean } | undefined;
  onOutput: ((text: string) => void) | undefined;
  readonly ended: Promise<void>;
  private readonly shellExited: Promise<void>;
  private readonly child: ChildProcess;
  private unread = "";
  private onEnd: (() => void) | undefined;

  constructor(
    readonly id: number,
    readonly command: string,
    /** How far its conversation had come when it started. */
    readonly since: number,
    shell: Shell,
  ) {
    const child = (this.child = launch(shell, command));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => {
        this.collect(text);
      });
    this.ended = new Promise((resolve) => (this.onEnd = resolve));
    child.on("error", (error) => {
      this.end(`The shell did not start: ${error.message}`, true);
    });
    child.on("close", (code, signal) => {
      this.end(signal ? `Ended by ${signal}.` : `Exit code ${code ?? 0}.`, code !== 0);
    });
    this.shellExited = new Promise((resolve) => child.on("exit", () => setTimeout(resolve, DRAIN_MS).unref()));
  }

  /** Until it ends, the time is up or the signal fires. */
  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    let giveUp = (): void => undefined;
    const gaveUp = new Promise<void>((resolve) => (giveUp = resolve));
    const timer = setTimeout(giveUp, ms);
    signal?.addEventListener("abort", giveUp);
    await Promise.race([this.ended, gaveUp, ...(this.child.exitCode === null ? [this.shellExited] : [])]);
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }

  /** The output since the last call. */
  take(): string {
    const text = stripVTControlCharacters(this.unread);
    this.unread = "";
    return text;
  }

  async stop(): Promise<void> {
    if (this.ending) return;
    killTree(this.child, "SIGTERM");
    await this.wait(GRACE_MS);
    killTree(this.child, "SIGKILL");
    this.end("Stopped.", true);
  }

  private end(text: string, failed: boolean): void {
    this.ending ??= { text, failed };
    this.onEnd?.();
  }

  private collect(text: string): void {
    this.unread += text;
    if (this.unread.length > MAX_OUTPUT_LENGTH)
      this.unread = cutMiddle(this.unread, MAX_OUTPUT_LENGTH / 2, "They were not kept.");
    this.onOutput?.(text);
  }
}

/** A conversation's commands. */
export class Jobs {
  private readonly background = new Map<number, Job>();
  private lastId = 0;

  constructor(
    private readonly shell: () => Shell,
    private readonly onChange: () => void,
  ) {}

  get running(): Job[] {
    return [...this.background.values()].filter(({ ending }) => !ending);
  }

  get hasPosixShell(): boolean {
    return isPosixShell(this.shell().path);
  }

  start(command: string, since: number): Job {
    return new Job(++this.lastId, command, since, this.shell());
  }

  /** Keeps a job that outlives its tool call, so that it can be read and stopped. */
  keep(job: Job): void {
    if (this.background.has(job.id)) return;
    this.background.set(job.id, job);
    void job.ended.then(this.onChange);
    this.onChange();
  }

  get(id: number): Job {
    const job = this.background.get(id);
    if (!job) throw new Error(`There is no job ${id}. Jobs end when the conversation is closed.`);
    return job;
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.running.map((job) => job.stop()));
  }
}
