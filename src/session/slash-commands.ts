// What a message that starts with "/" does, in every host. Any other name is a skill's, or plain text.
import { opening } from "../util/text.ts";
import { beforeLastRewind, startOfTurn } from "./rewind.ts";
import type { Session } from "./session.ts";

export interface SlashCommand {
  name: string;
  description: string;
  /** What may follow the name. */
  hint?: string;
}

interface BuiltInCommand extends SlashCommand {
  /** Throws on an argument that it cannot take, before anything is done. */
  prepare: (session: Session, argument: string) => () => Promise<unknown>;
}

export function parseSlashCommand(text: string): { name: string; argument: string } | undefined {
  const [, name, rest = ""] = /^\s*\/([\w:.-]+)(?:\s+(.*))?$/s.exec(text) ?? [];
  return name ? { name: name.toLowerCase(), argument: rest.trim() } : undefined;
}

export const BUILT_IN_COMMANDS: readonly BuiltInCommand[] = [
  {
    name: "compact",
    description: "Replace the history with a summary",
    hint: "what to focus on",
    prepare: (session, focus) => () => session.compact(focus || undefined),
  },
  {
    name: "rewind",
    description: "Take back the last turn, or the last N, with their files",
    hint: "a number of turns, or undo",
    prepare(session, argument) {
      session.assertIdle();
      if (argument.toLowerCase() === "undo") {
        beforeLastRewind(session.log.state.work);
        return () => session.undoRewind();
      }
      if (!/^(0*[1-9]\d*)?$/.test(argument))
        throw new Error(`/rewind takes a number of turns from 1, or "undo", and not "${opening(argument, 40)}".`);
      const message = startOfTurn(session.log.state.work, Number(argument || 1));
      return () => session.rewind(message);
    },
  },
];
