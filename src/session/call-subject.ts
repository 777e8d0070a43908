import type { Call } from "../log/content.ts";
import { opening } from "../util/text.ts";

/** The argument that best says what a call is about, for any tool. */
const TELLING_ARGUMENTS = ["command", "pattern", "glob", "path", "query", "prompt", "address", "job"];

export function subjectOf({ args }: Call): string {
  const values = JSON.parse(args) as Record<string, unknown>;
  const name = TELLING_ARGUMENTS.find((key) => typeof values[key] === "string" || typeof values[key] === "number");
  if (!name) return "";
  return opening(typeof values[name] === "number" ? `${name} ${String(values[name])}` : String(values[name]), 200);
}
