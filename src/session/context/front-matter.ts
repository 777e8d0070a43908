import { parse } from "yaml";
import * as z from "zod";

const fields = z.object({ name: z.coerce.string().optional(), description: z.coerce.string().optional() }).nullable();

/** Splits a SKILL.md into what its YAML header says and the text below it. */
export function splitFrontMatter(text: string): { name?: string; description?: string; body: string } {
  const [, header = "", body = text] = /^---\s*\n(.*?)\n---\s*(.*)$/s.exec(text) ?? [];
  return { ...fields.parse(parse(header)), body };
}
