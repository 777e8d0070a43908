// "Always allow" rules, judged on a real parse. A rule names a command's first words. Anything whose effect cannot be
// read off the line (a substitution, a variable, a redirection into a file, a compound command) asks.
import { parse, type AndOr, type Command, type PipelineNode, type Redirection, type Word, type WordPart } from "unbash";
import { isSecret } from "../../workspace/sensitive.ts";

/** Their arguments are another program, so allowing them would allow anything. */
const RUNS_ARGUMENTS =
  /^(sudo|doas|env|xargs|eval|exec|command|time|timeout|nice|nohup|watch|ssh|find|awk|sed|source|\.|(ba|z|da|fi)?sh|python[\d.]*|node|perl|ruby|npx|rm)$/;
/** Options through which a harmless command writes a file or runs a program. */
const ACTING_OPTION =
  /^(--(output|exec|pre|ext-diff|upload-pack|receive-pack|open-files-in-pager)(=|$)|-(exec|execdir|ok|delete|fprint)$)/;
/** What any shell, POSIX or not, reads as plain words. */
const PLAIN_WORDS = /^[\w\-./:= ]+$/;

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(({ type }) => type === "Literal");
  // A pattern could expand to a secret file or to an option.
  return part.type === "Literal" || part.type === "SingleQuoted";
}

const literalValue = (word: Word | undefined): string | undefined =>
  (word?.parts ?? []).every(isLiteral) ? word?.value : undefined;

function isHarmless(redirection: Redirection): boolean {
  if (redirection.type !== "Redirect" || (redirection.descriptor && redirection.descriptor.type !== "FileDescriptor"))
    return false;
  const target = literalValue(redirection.target) ?? "";
  return target === "/dev/null" || (redirection.operator === ">&" && /^\d$/.test(target));
}

function wordsOf({ name, prefix, args, redirects }: Command): string[] | undefined {
  if (prefix.some(({ type }) => type === "Assignment") || !redirects.every(isHarmless)) return undefined;
  const words = [name, ...args].map((word) => (word?.type === "Word" ? literalValue(word) : undefined));
  return words.every((word) => word !== undefined) ? words : undefined;
}

function simpleCommands(node: PipelineNode | AndOr): (string[] | undefined)[] {
  if (node.type === "AndOr" || node.type === "Pipeline") return node.commands.flatMap(simpleCommands);
  return [node.type === "Command" ? wordsOf(node) : undefined];
}

/** Each command's words, or undefined unless the whole line is plain. */
function plainCommands(line: string, posix: boolean): string[][] | undefined {
  if (!posix && !PLAIN_WORDS.test(line)) return undefined;
  const { commands: statements, errors } = parse(line);
  const commands = statements.flatMap(({ command, background }) =>
    background ? [undefined] : simpleCommands(command),
  );
  if (errors?.length || commands.length === 0 || !commands.every((words) => words !== undefined)) return undefined;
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

/** Commands that change no file. They still ask, since they can read any. */
const ONLY_LOOK = [
  ..."cat cd diff du echo grep head ls pwd rg stat tail wc which".split(" "),
  ..."blame diff grep log ls-files show status".split(" ").map((subcommand) => `git ${subcommand}`),
];

export const onlyLooks = (line: string, posix: boolean): boolean => isAllowed(line, ONLY_LOOK, posix);

/** The rule to offer for a single plain command: its name, and its subcommand if it has one. */
export function suggestedRule(line: string, posix: boolean): string | undefined {
  const [[name, second, third] = [], ...others] = plainCommands(line, posix) ?? [];
  if (!name || others.length > 0 || /\s/.test(name) || RUNS_ARGUMENTS.test(name.replace(/^.*\//, ""))) return undefined;
  if (second === undefined || !/^(git|npm|pnpm|yarn|cargo|go|docker|kubectl|make|gh|dotnet|pip|uv)$/.test(name))
    return name;
  const subcommand = /^(run|exec)$/.test(second) ? [second, third ?? ""] : [second];
  return subcommand.every((word) => /^\w[\w:-]*$/.test(word)) ? [name, ...subcommand].join(" ") : undefined;
}
