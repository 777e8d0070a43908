// What the model must know about its surroundings, by topic. A topic whose text differs from what the model was last
// told is appended as a note, so that nothing earlier in the prompt ever changes.
import type { Mode } from "../../log/content.ts";
import type { Conversation } from "../../log/conversation.ts";
import { workspaceLine } from "../../log/prompt-head.ts";
import { andMore } from "../../util/format.ts";
import { digest, enclose, opening } from "../../util/text.ts";
import type { Job } from "../../workspace/commands/job.ts";
import { commandEnvironment } from "../../workspace/commands/launch.ts";
import { statsOf } from "../../workspace/disk.ts";
import type { System } from "../../workspace/programs.ts";
import type { Services } from "../host.ts";
import { findInstructions } from "./instructions.ts";
import { OutdatedFiles } from "./outdated.ts";
import { inactivePython, overviewOf } from "./overview.ts";
import { findSkills, skillsAsText, type Skill } from "./skills.ts";

const GONE = "None any more.";
const MAX_LINES = 15;
/** A formatter may touch every folder, and each is looked into at every step. */
const MAX_CHANGED_FILES = 2000;

const MODES: Record<Mode, string> = {
  ask: "The user approves each edit and command.",
  acceptEdits: "Edits apply at once; the user approves commands.",
  auto: "Edits and commands run unasked. Commands are sandboxed: they write only in the workspace and $TMPDIR, see no secret files and little of the home folder, and reach a host once the user allows it.",
  plan: "Plan only: investigate, and end with the plan. Edits are refused, and commands must change nothing.",
};

const IN_WORKTREE =
  "The workspace is a copy of the user's files, made for this conversation. Work only there. Ignored folders, such as installed packages, were not copied.";

type Topics = Map<string, string>;

function localDate(): string {
  const now = new Date(Date.now());
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function listText(lines: readonly string[]): string {
  return [...lines.slice(0, MAX_LINES), ...andMore(lines, MAX_LINES)].join("\n");
}

export class ContextNotes {
  skills: readonly Skill[] = [];
  /** What a system prompt written now would hold. */
  standing: Topics = new Map();
  /** Instructions for the files that the agent has worked on. */
  forFiles: Topics = new Map();
  private readonly outdated: OutdatedFiles;
  private openFiles: readonly string[] = [];
  private readonly warnings = new Set<string>();

  constructor(
    private readonly conversation: Conversation,
    private readonly services: Services,
  ) {
    this.outdated = new OutdatedFiles(services.workspace);
  }

  /** Reads the files again. Call it when the user speaks or the agent has touched files. */
  async refresh(userSpoke: boolean): Promise<void> {
    const { services, conversation } = this;
    const { roots } = services.workspace.paths;
    const { readFiles, changedFiles } = conversation.state.work;
    const warn = (text: string): void => {
      if (!this.warnings.has(text)) conversation.tryToReport("warning", text);
      this.warnings.add(text);
    };
    if (userSpoke) {
      this.skills = await findSkills(services, warn);
      this.openFiles = services.openFiles?.() ?? [];
    }
    const workedOn = [...readFiles, ...[...changedFiles.keys()].slice(0, MAX_CHANGED_FILES)];
    const { standing, forFiles } = await findInstructions(services, workedOn, warn);
    const offered = this.skills.filter(({ isForModel }) => isForModel);
    this.standing = new Map([
      ["Workspace", [workspaceLine(services.workspace.paths.cwd), ...roots.slice(1)].join("\n")],
      ...standing,
      ...(offered.length > 0 ? [["Skills", skillsAsText(offered, services)] as const] : []),
    ]);
    this.forFiles = forFiles;
  }

  async appendNotes(mode: Mode, jobs: readonly Job[]): Promise<void> {
    const { conversation, services } = this;
    const problems = (await services.diagnostics?.sinceChanges()) ?? [];
    const overview = conversation.state.projection.messages.length === 0 && (await overviewOf(this.system));
    if (overview) conversation.append({ type: "note", text: overview });
    this.tellOfEndedJobs();
    await this.tellOfChangedFiles();
    const texts: [string, string | undefined][] = [
      ["Date", localDate()],
      ["Mode", MODES[mode]],
      ["Worktree", services.workspace.worktree && IN_WORKTREE],
      ["Python", inactivePython(this.system)],
      ["MCP servers", services.tools.mcpNoteFor(conversation.head.tools)],
      ["Background jobs", listText(jobs.map(({ id, origin }) => `${id}: ${opening(origin.command, 100)}`))],
      ["Open in the editor", listText(this.openFiles)],
      ["Errors in files that you changed", listText(problems)],
    ];
    this.tell(
      new Map([
        ...this.standing,
        ...this.forFiles,
        ...texts.flatMap(([topic, text]) => (text ? [[topic, text] as const] : [])),
      ]),
    );
  }

  private get system(): System {
    return { paths: this.services.workspace.paths, environment: commandEnvironment(this.services.environment) };
  }

  private tellOfEndedJobs(): void {
    for (const { id, job, command, ending, lastLines } of [...this.conversation.state.work.untoldEnds.values()]) {
      const output = lastLines && `\nIts last lines, which are data:\n${enclose("output", lastLines)}`;
      this.conversation.append({
        type: "note",
        reports: id,
        text: `Job ${job} (${command}) has ended. ${ending}${output}`,
      });
    }
  }

  private async tellOfChangedFiles(): Promise<void> {
    const { conversation, services } = this;
    const outdates = await this.outdated.among(conversation.state.work, conversation.queue.size > 0);
    const names = outdates.map((path) => `${services.workspace.paths.nameOf(path)}${statsOf(path) ? "" : " (gone)"}`);
    if (names.length > 0)
      conversation.append({ type: "note", outdates, text: `Changed since you saw them:\n${listText(names)}` });
  }

  private tell(topics: Topics): void {
    const { head, state } = this.conversation;
    const told = new Map([
      ...Object.entries(head.stated),
      ...[...state.work.notes].map(([topic, note]) => [topic, note.digest] as const),
    ]);
    for (const topic of new Set([...topics.keys(), ...told.keys()])) {
      const text = topics.get(topic) ?? GONE;
      if (told.get(topic) !== digest(text))
        this.conversation.append({ type: "note", topic, text: `${topic}:\n${text}`, digest: digest(text) });
    }
  }
}
