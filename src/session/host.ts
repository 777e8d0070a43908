import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../providers/transports/connection.ts";
import type { ModelRegistry } from "../providers/registry.ts";
import type { Delta } from "../providers/formats/wire.ts";
import type { Approve } from "../tools/approval/rules.ts";
import type { Files } from "../workspace/files.ts";
import type { Paths } from "../workspace/paths.ts";
import type { McpHub } from "../tools/mcp/hub.ts";
import type { Settings } from "./settings.ts";

/** Where the user keeps AGENTS.md, skills and mcp.json for all projects. */
export const defaultUserFolder = (): string => join(homedir(), ".agents");

/** What is under way but not in the log. */
export type AgentEvent =
  { type: "status" } | { type: "delta"; delta: Delta } | { type: "output"; callId: string; text: string };

/** All that an agent needs from the editor, or from the headless entry. */
export interface Host {
  workspace: Paths;
  files: Files;
  models: ModelRegistry;
  mcp: McpHub;
  environment: Environment;
  shell: string;
  userFolder: string;
  /** Whether to record what commands change, for a rewind. */
  watchesCommands: boolean;
  settings: () => Settings;
  ripgrep: () => Promise<string>;
  approve: Approve;
  addRule: (rule: string) => PromiseLike<void> | void;
  openFiles?: () => string[];
  /** Errors that the editor has found in files since the agent changed them. */
  newProblems?: () => Promise<string[]>;
  emit: (event: AgentEvent) => void;
}
