import * as z from "zod";
import type { Job } from "../../workspace/commands/jobs.ts";
import { defineTool, type Outcome, type Tool, type ToolContext } from "../tool.ts";

const DEFAULT_WAIT_SECONDS = 120;
const MAX_WAIT_SECONDS = 3600;

async function follow(job: Job, seconds: number, { jobs, signal, onOutput }: ToolContext): Promise<Outcome> {
  job.onOutput = onOutput;
  await job.wait(Math.min(seconds, MAX_WAIT_SECONDS) * 1000, signal);
  job.onOutput = undefined;
  if (signal.aborted) await job.stop();
  if (!job.ending) jobs.keep(job);
  const output = job.take().trimEnd();
  const { text, failed } = job.ending ?? { text: `Still running as job ${job.id}.`, failed: false };
  const status = signal.aborted ? "Cancelled by the user." : text;
  return {
    text: output && job.ending && !failed ? output : `${output}\n[${status}]`.trimStart(),
    isError: failed,
    ...(signal.aborted && { halted: "cancelled" }),
  };
}

async function runCommand(command: string, seconds: number, context: ToolContext): Promise<Outcome> {
  const { jobs, workspace, permit, watchFiles } = context;
  await permit({ kind: "command", command });
  const { pathsWritten } = await import("./shell-writes.ts");
  const writes = pathsWritten(command, jobs.hasPosixShell, workspace.paths.cwd);
  const watch = writes?.length === 0 ? undefined : await watchFiles(command, writes);
  let job: Job | undefined;
  try {
    job = jobs.start(command, context.conversation.nextId);
    return await follow(job, seconds, context);
  } finally {
    // A job is watched for as long as it runs.
    if (job && !job.ending) void job.ended.then(watch?.end);
    await (job && !job.ending ? watch?.flush() : watch?.end());
  }
}

export const shell: Tool = defineTool({
  name: "shell",
  kind: "execute",
  label: "Run",
  subject: ({ command, job }) => command ?? (typeof job === "number" && `job ${job}`),
  description:
    "Run a command in the workspace folder, in a new shell with no input. One that is still running after `wait` seconds continues as a background job; for a server, set a short wait. Pass `job` in place of `command` to read a job's new output, or with `stop` to end it.",
  schema: z.object({
    command: z.string().min(1).optional(),
    wait: z.number().min(0).optional().describe(`Default ${DEFAULT_WAIT_SECONDS}; 0 for a job`),
    job: z.int().optional(),
    stop: z.boolean().optional(),
  }),
  async run({ command, wait, job: id, stop }, context) {
    const { jobs, workspace } = context;
    if (command) return runCommand(command, wait ?? DEFAULT_WAIT_SECONDS, context);
    if (id === undefined) throw new Error("Give a command or a job.");
    if (stop) await jobs.get(id).stop();
    const outcome = await follow(jobs.get(id), wait ?? 0, context);
    await workspace.flush();
    return { ...outcome, isError: outcome.isError && !stop };
  },
});
