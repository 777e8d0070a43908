// "Try it several ways": branches of one conversation, each in a worktree and with an instruction of its own.
import type { Mode } from "../log/content.ts";
import { READ_ONLY } from "../log/conversation.ts";
import { WAY_COUNT } from "../util/limits.ts";
import { opening } from "../util/text.ts";
import type { Submission } from "./input.ts";
import type { Seat } from "./seat.ts";
import type { Session } from "./session.ts";
import type { Sessions } from "./sessions.ts";

const TITLE_LENGTH = 50;

export interface WaysRequest {
  instructions: readonly string[];
  mode: Mode;
  /** The message in whose place they go, with its attachments. Undefined: they follow the last reply. */
  before?: number;
  /** What goes with each instruction where they follow the last reply. */
  attached?: Omit<Submission, "text">;
}

/** Each branch has its instruction queued, and begins on `resume`. If one cannot be made, none is left. */
export async function tryWays(
  sessions: Sessions,
  parent: Session,
  { instructions, mode, before, attached }: WaysRequest,
  newSeat: () => Seat,
): Promise<Session[]> {
  const { least, most } = WAY_COUNT;
  if (instructions.length < least || instructions.length > most || instructions.some((text) => !text.trim()))
    throw new Error(`Give ${least} or ${most} instructions, one for each way.`);
  if (!parent.log.writable) throw new Error(READ_ONLY);
  const original = before === undefined ? attached : parent.submissionOf(before);
  const branches: Session[] = [];
  try {
    for (const [index, text] of instructions.entries()) {
      const branch = await sessions.branchIntoWorktree(parent.id, newSeat());
      branches.push(branch);
      branch.rename(`Way ${index + 1}: ${opening(text, TITLE_LENGTH)}`);
      if (before !== undefined) await branch.startBefore(before);
      branch.setMode(mode);
      await branch.enqueue({ ...original, text });
    }
  } catch (error) {
    for (const { id } of branches) {
      await sessions.removeWorktree(id, () => Promise.resolve(true));
      await sessions.delete(id);
    }
    throw error;
  }
  const ways = branches.map(({ id }, index) => ({ id, instruction: instructions[index] ?? "" }));
  for (const session of [parent, ...branches]) session.noteWays(ways);
  return branches;
}
