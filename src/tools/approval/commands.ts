// "Always allow" rules, judged on a real parse. A rule names a command's first words. Anything whose effect cannot be
// read off the line (a substitution, a variable, a redirection into a file, a compound command) asks.
import { parse, type AndOr, type Command, type PipelineNode, type Redirection, type Word, type WordPart } from "unbash";
import { isSecret } from "../../workspace/sensitive.ts";

/** Their arguments are another program, so allowing them would allow anything. */
const RUNS_ARGUMENTS =
  /^(sudo|doas|env|xargs|eval|exec|command|time|timeout|nice|nohup|watch|ssh|find|awk|sed|source|\.|(ba|z|da|fi)?sh|python[\d.]*|node|perl|ruby|npx|rm)$/;
/** Options through which a harmless command writes a file or runs a program. */
export const ACTING_OPTION =
  /^(--(output|exec|pre|ext-diff|upload-pack|receive-pack|open-files-in-pager)(=|$)|-(exec|execdir|ok|delete|fprint)$)/;
/** What any shell, POSIX or not, reads as plain words. */
const PLAIN_WORDS = /^[\w\-./:= ]+$/;

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(({ type }) => type === "Literal");
  // A pattern could expand to a secret file or to an option.
  return part.type === "Literal" || part.type === "SingleQuoted";
}

export const literalValue = (word: Word | undefined): string | undefined =>
  (word?.parts ?? []).every(isLiteral) ? word?.value : undefined;

export function isHarmless(redirection: Redirection): boolean {
  if (redirection.type !== "Redirect" || (redirection.descriptor && redirection.descriptor.type !== "FileDescriptor"))
    return false;
  const target = literalValue(redirection.target) ?? "";
  return target === "/dev/null" || (redirection.operator === ">&" && /^\d$/.test(target));
}

export function wordsOf({ name, prefix, args }: Command): string[] | undefined {
  if (prefix.some(({ type }) => type === "Assignment")) return undefined;
  const words = [name, ...args].map((word) => (word?.type === "Word" ? literalValue(word) : undefined));
  return words.every((word) => word !== undefined) ? words : undefined;
}

function simpleCommands(node: PipelineNode | AndOr): (Command | undefined)[] {
  if (node.type === "AndOr" || node.type === "Pipeline") return node.commands.flatMap(simpleCommands);
  return [node.type === "Command" ? node : undefined];
}

/** Undefined unless the line is nothing but simple commands, in the foreground. */
export function commandsIn(line: string, posix: boolean): Command[] | undefined {
  if (!posix && !PLAIN_WORDS.test(line)) return undefined;
  const { commands: statements, errors } = parse(line);
  const commands = statements.flatMap(({ command, background }) =>
    background ? [undefined] : simpleCommands(command),
  );
  return errors?.length || commands.length === 0 || !commands.every((one) => one !== undefined) ? undefined : commands;
}

/** Each command's words, or undefined unless the whole line is plain. */
function plainCommands(line: string, posix: boolean): string[][] | undefined {
  const commands = commandsIn(line, posix)?.map((command) =>
    command.redirects.every(isHarmless) ? wordsOf(command) : undefined,
  );
  if (!commands?.every((words) => words !== undefined)) return undefined;
  const risky = (word: string): boolean => ACTING_OPTION.test(word) || word.split(/[=:]/).some(isSecret);
  return commands.flat().some(risky) ? undefined : commands;
}

const matches = (rule: string, words: readonly string[]): boolean =>
  rule
    .trim()
    .split(/\s+/)
    .every((word, index) => word === words[index]);

export function isAllowed(line: string, rules: readonly string[], posix: boolean): boolean {
  return plainCommands(line, posix)?.every((words) => rules.some((rule) => matches(rule, words))) ?? false;
}

/** The rule to offer for a single plain command: its name, and its subcommand if it has one. */
export function suggestedRule(line: string, posix: boolean): string | undefined {
  const [[name, second, third] = [], ...others] = plainCommands(line, posix) ?? [];
  if (!name || others.length > 0 || /\s/.test(name) || RUNS_ARGUMENTS.test(name.replace(/^.*\//, ""))) return undefined;
  if (second === undefined || !/^(git|npm|pnpm|yarn|cargo|go|docker|kubectl|make|gh|dotnet|pip|uv)$/.test(name))
    return name;
  const subcommand = /^(run|exec)$/.test(second) ? [second, third ?? ""] : [second];
  return subcommand.every((word) => /^\w[\w:-]*$/.test(word)) ? [name, ...subcommand].join(" ") : undefined;
}
