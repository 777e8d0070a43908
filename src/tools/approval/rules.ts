// What needs the user's say. The mode is enforced here, when a tool runs, so that it never changes the declared tools.
import type { Mode } from "../../log/content.ts";
import type { Place } from "../../workspace/paths.ts";

export type Action =
  | { kind: "read"; place: Place }
  /** Looking into a file in order to change it. */
  | { kind: "open"; place: Place }
  | { kind: "edit"; place: Place; before: string | undefined; after: string }
  | { kind: "command"; command: string }
  | { kind: "fetch"; url: string }
  | { kind: "mcp"; tool: string; args: string };

export interface Question {
  kind: "read" | "edit" | "command" | "fetch" | "mcp" | "continue";
  title: string;
  detail?: string;
  /** Why this one asks, where that is not plain. */
  warning?: string;
  diff?: { path: string; before: string | undefined; after: string };
  /** What "always allow" would add to the rules. */
  rule?: string;
  callId?: string;
}

export type Answer = { allowed: true; always?: boolean } | { allowed: false; reason?: string };

export type Approve = (question: Question, signal: AbortSignal) => Promise<Answer>;

/** The user, or the mode that they chose, does not allow an action. */
export class Denied extends Error {}

export interface Policy {
  mode: Mode;
  rules: readonly string[];
  posixShell: boolean;
  /** Folders outside the workspace that the user has set up for Simmer to read. */
  isSkillFile: (path: string) => boolean;
}

function warningFor(place: Place): string | undefined {
  if (place.secret) return "This file may hold secrets.";
  return place.inside ? undefined : "This path is outside the workspace.";
}

async function commandQuestion(command: string, { mode, rules, posixShell }: Policy): Promise<Question | undefined> {
  const question: Question = { kind: "command", title: "Run a command", detail: command };
  if (mode === "plan") return { ...question, warning: "In plan mode every command asks." };
  const { isAllowed, suggestedRule } = await import("./commands.ts");
  if (rules.length > 0 && isAllowed(command, rules, posixShell)) return undefined;
  return { ...question, rule: suggestedRule(command, posixShell) };
}

/** Undefined: go ahead. Throws where the mode forbids the action. */
export async function questionFor(action: Action, policy: Policy): Promise<Question | undefined> {
  const { mode } = policy;
  if (mode === "plan" && (action.kind === "open" || action.kind === "edit")) {
    throw new Denied("Plan mode is on, so no file may change. Propose the change instead.");
  }
  switch (action.kind) {
    case "read":
    case "open": {
      const { place } = action;
      const warning =
        !place.secret && action.kind === "read" && policy.isSkillFile(place.path) ? undefined : warningFor(place);
      return warning
        ? { kind: "read", title: `${action.kind === "read" ? "Read" : "Open"} ${place.name}`, warning }
        : undefined;
    }
    case "edit": {
      const { place, before, after } = action;
      const warning = warningFor(place) ?? (place.runsCode ? "This file can cause code to run." : undefined);
      if (mode === "acceptEdits" && !warning) return undefined;
      const title = `${before === undefined ? "Create" : "Edit"} ${place.name}`;
      return { kind: "edit", title, warning, diff: { path: place.path, before, after } };
    }
    case "command":
      return commandQuestion(action.command, policy);
    case "fetch":
      return { kind: "fetch", title: "Fetch a web page", detail: action.url };
    case "mcp":
      if (mode !== "plan" && policy.rules.includes(action.tool)) return undefined;
      return {
        kind: "mcp",
        title: `Call ${action.tool}`,
        detail: action.args,
        rule: mode === "plan" ? undefined : action.tool,
      };
  }
}
