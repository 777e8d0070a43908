import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { MAX_FILE_BYTES } from "../../util/limits.ts";
import { excerpt } from "../../util/text.ts";
import { nameFrom } from "../../workspace/raw-names.ts";
import { runRipgrep } from "../../workspace/ripgrep.ts";
import { isSecret } from "../../workspace/sensitive.ts";
import { defineTool, type Tool, type ToolContext } from "../tool.ts";

const MAX_HITS = 200;
const EXCERPT_RADIUS = 150;

const MATCH = /^([^\0]*)\0(\d+):(\d+):/;

interface Hit {
  path: string;
  suffix: string;
}

/** The match takes the rest of its line, or ripgrep would collect each of a long line's millions. */
const matchArguments = (pattern: string): string[] => [
  ...["--null", "--with-filename", "--no-heading", "--line-number", "--column", `--max-columns=${MAX_FILE_BYTES}`],
  ...["--smart-case", "--crlf", `--regexp=(?:${pattern})(?-u:.*)`],
];

/** `line` has a character for each byte, since ripgrep counts columns in bytes. */
function matchIn(line: string): Hit | undefined {
  const [prefix, path = "", number, column] = MATCH.exec(line) ?? [];
  if (!prefix) return undefined;
  const bytes = Buffer.from(line.slice(prefix.length), "latin1");
  const start = Number(column) - 1;
  // To ripgrep a lone CR ends no line, and to `read` it does.
  const linesBefore = bytes.toString("utf8", 0, start).split("\r");
  const before = linesBefore.pop() ?? "";
  const position = before.length;
  const text = (before + bytes.toString("utf8", start).split("\r", 1).join("")).trimEnd();
  const shown = text.length > 2 * EXCERPT_RADIUS ? excerpt(text, position, EXCERPT_RADIUS) : text;
  return { path: nameFrom(Buffer.from(path, "latin1")), suffix: `:${Number(number) + linesBefore.length}: ${shown}` };
}

async function scopeOf(
  path: string | undefined,
  { workspace, permit }: ToolContext,
): Promise<{ paths: readonly string[]; secretsApproved: boolean }> {
  if (!path && workspace.paths.roots.length > 0) return { paths: workspace.paths.roots, secretsApproved: false };
  const place = await workspace.paths.locate(path ?? ".");
  await permit({ kind: "read", place });
  if (!existsSync(place.path)) throw new Error(`${place.name} does not exist.`);
  return { paths: [place.path], secretsApproved: place.secret };
}

export const search: Tool = defineTool({
  name: "search",
  kind: "search",
  label: "Search",
  subject: ({ pattern, glob, path }) => pattern ?? glob ?? path,
  description:
    "Search file contents with a ripgrep regex (case-insensitive if all lower case). Without a pattern, list the files that match glob. Ignored files are skipped.",
  schema: z.object({
    pattern: z.string().optional(),
    glob: z.string().optional().describe("Such as *.ts or **/test/**"),
    path: z.string().optional().describe("File or folder; default the workspace"),
  }),
  concurrent: true,
  async run({ pattern, glob, path }, context) {
    const { workspace, signal } = context;
    const { paths, secretsApproved } = await scopeOf(path, context);
    const args = [...(pattern ? matchArguments(pattern) : ["--files"]), ...(glob ? [`--iglob=${glob}`] : [])];
    const hits: string[] = [];
    const run = { executable: await context.ripgrep(), args, paths, cwd: workspace.paths.cwd, signal };
    await runRipgrep({ ...run, encoding: "latin1" }, (line) => {
      const hit = pattern ? matchIn(line) : { path: nameFrom(Buffer.from(line, "latin1")), suffix: "" };
      if (!hit) return true;
      const name = workspace.paths.nameOf(resolve(workspace.paths.cwd, hit.path));
      // Not even the fact of a match is told, since patterns could spell a secret out.
      if (pattern && !secretsApproved && isSecret(name)) return true;
      return hits.push(name + hit.suffix) < MAX_HITS;
    });
    const fileOf = (hit: string): string => hit.split(":", 1)[0] ?? "";
    hits.sort((one, other) => fileOf(one).localeCompare(fileOf(other)));
    if (hits.length >= MAX_HITS) hits.push(`[Stopped at ${MAX_HITS}. Narrow the search for the rest.]`);
    return { text: hits.join("\n") || "No matches. Ignored and secret files were not searched." };
  },
});
