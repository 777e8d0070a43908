import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { excerpt } from "../../util/text.ts";
import { isSecret } from "../../workspace/sensitive.ts";
import { runRipgrep } from "../../workspace/ripgrep.ts";
import { defineTool, type Tool, type ToolContext } from "../tool.ts";

const MAX_HITS = 200;
const EXCERPT_RADIUS = 150;

/** ripgrep gives `bytes` in base64 where the data is not UTF-8. */
interface Data {
  text?: string;
  bytes?: string;
}

interface JsonLine {
  type: string;
  data: { path: Data; lines: Data; line_number: number; submatches: { start: number }[] };
}

interface Hit {
  path: string;
  suffix: string;
}

const bufferOf = ({ text, bytes = "" }: Data): Buffer =>
  text === undefined ? Buffer.from(bytes, "base64") : Buffer.from(text);

function matchIn(line: string): Hit | undefined {
  const { type, data } = JSON.parse(line) as JsonLine;
  if (type !== "match") return undefined;
  const bytes = bufferOf(data.lines);
  const start = data.submatches[0]?.start ?? 0;
  // To ripgrep a lone CR ends no line, and to `read` it does.
  const linesBefore = bytes.toString("utf8", 0, start).split("\r");
  const before = linesBefore.pop() ?? "";
  const position = before.length;
  const text = (before + bytes.toString("utf8", start).split("\r", 1).join("")).trimEnd();
  const shown = text.length > 2 * EXCERPT_RADIUS ? excerpt(text, position, EXCERPT_RADIUS) : text;
  return { path: bufferOf(data.path).toString(), suffix: `:${data.line_number + linesBefore.length}: ${shown}` };
}

async function scopeOf(
  path: string | undefined,
  { workspace, permit }: ToolContext,
): Promise<{ paths: readonly string[]; secretsApproved: boolean }> {
  if (!path && workspace.roots.length > 0) return { paths: workspace.roots, secretsApproved: false };
  const place = await workspace.locate(path ?? ".");
  await permit({ kind: "read", place });
  if (!existsSync(place.path)) throw new Error(`${place.name} does not exist.`);
  return { paths: [place.path], secretsApproved: place.secret };
}

export const search: Tool = defineTool({
  name: "search",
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
    const args = [
      ...(pattern ? ["--json", "--smart-case", "--crlf", `--regexp=${pattern}`] : ["--files"]),
      ...(glob ? [`--iglob=${glob}`] : []),
    ];
    const hits: string[] = [];
    await runRipgrep({ executable: await context.ripgrep(), args, paths, cwd: workspace.cwd, signal }, (line) => {
      const hit = pattern ? matchIn(line) : { path: line, suffix: "" };
      if (!hit) return true;
      const name = workspace.nameOf(resolve(workspace.cwd, hit.path));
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
