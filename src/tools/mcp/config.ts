// mcp.json, as VS Code and Claude Code read it.
import { isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import { digest } from "../../util/text.ts";
import { readFromDisk } from "../../workspace/disk.ts";
import { parseJsonc } from "../../workspace/text-files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isObject } from "../arguments.ts";

export const WORKSPACE_CONFIG_FILES = [".mcp.json", "mcp.json", ".vscode/mcp.json"];

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const server = z
  .object({
    command: z.string().optional(),
    args: z.array(text).default([]),
    /** Null takes a variable away. */
    env: z.record(z.string(), text.nullable()).default({}),
    url: z.string().optional(),
    headers: z.record(z.string(), text).default({}),
    envFile: z.string().optional(),
    oauth: z.object({ clientId: z.string().optional(), callbackPort: z.int().optional() }).optional(),
    cwd: z.string().optional(),
    type: z
      .string()
      .toLowerCase()
      .regex(/^(stdio|sse|(streamable[-_]?)?http)$/, "Simmer knows stdio, http and sse")
      .optional(),
  })
  .refine(({ command, url }) => Boolean(command) !== Boolean(url), "It needs either a command or a url");

const input = z.object({
  id: z.string(),
  type: z.string().optional(),
  description: z.string().optional(),
  password: z.boolean().optional(),
  default: z.string().optional(),
  options: z.array(z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)])).optional(),
});

/** A value that the user is asked for. It belongs to the file that declares it. */
export type ServerInput = z.infer<typeof input> & { file: string };

export interface ServerConfig extends Omit<z.infer<typeof server>, "cwd" | "type"> {
  name: string;
  /** The workspace's folder, and where the server runs unless it has a `folder`. */
  cwd: string;
  folder?: string;
  isSse?: boolean;
  inputs?: ServerInput[];
}

export interface Servers {
  configs: ServerConfig[];
  /** By name. They switch off those that an earlier file has. */
  disabled: string[];
  /** One faulty entry stops no other. */
  problems: string[];
}

function serversIn(content: unknown, path: string, cwd: string): Servers {
  const found: Servers = { configs: [], disabled: [], problems: [] };
  if (!isObject(content)) return found;
  const declared = [content.inputs].flat().flatMap((one) => input.safeParse(one).data ?? []);
  const isEntry = (value: unknown): boolean => isObject(value) && ("command" in value || "url" in value);
  const lists = Object.entries(content).filter(([key]) => /^(mcp)?servers$/i.test(key));
  // A plugin's file has its servers at the top.
  const entries =
    lists.length > 0
      ? lists.flatMap(([, list]) => Object.entries(list ?? {}))
      : Object.entries(content).filter(([, value]) => isEntry(value));
  for (const [name, entry] of entries) {
    if (isObject(entry) && entry.disabled === true) {
      found.disabled.push(name);
      continue;
    }
    const parsed = server.safeParse(entry);
    if (!parsed.success) {
      const causes = parsed.error.issues.map(({ path: keys, message }) => [...keys, message].join(": "));
      found.problems.push(`The MCP server "${name}" in ${path} was left out. ${causes.join(". ")}.`);
      continue;
    }
    const { type, cwd: folder, ...config } = parsed.data;
    const inputs = declared
      .filter(({ id }) => JSON.stringify(entry).includes(`\${input:${id}}`))
      .map((one) => ({ ...one, file: path }));
    found.configs.push({
      ...config,
      name,
      cwd,
      folder,
      ...(type === "sse" && { isSse: true }),
      ...(inputs.length > 0 && { inputs }),
    });
  }
  return found;
}

async function contentOf(path: string): Promise<unknown> {
  const bytes = await readFromDisk(path);
  return bytes && parseJsonc(bytes, path);
}

/** Gives no servers where the file is missing or blank, and throws, naming the line, where it is not JSON. */
export const readServers = async (path: string, cwd: string): Promise<Servers> =>
  serversIn(await contentOf(path), path, cwd);

/** Claude Code keeps the user's servers among its other state: those for all projects, and those for this one. */
export async function readClaudeServers(home: string, cwd: string): Promise<Servers> {
  const path = join(home, ".claude.json");
  const content = await contentOf(path);
  if (!isObject(content)) return serversIn({}, path, cwd);
  const project = isObject(content.projects) ? content.projects[cwd.replaceAll("\\", "/")] : undefined;
  const { mcpServers, disabledMcpServers }: Record<string, unknown> = isObject(project) ? project : {};
  const found = serversIn({ servers: content.mcpServers, mcpServers }, path, cwd);
  return { ...found, configs: found.configs.filter(({ name }) => ![disabledMcpServers].flat().includes(name)) };
}

/** The files come in rising order of rank. */
export const enabledIn = (files: readonly Servers[]): ServerConfig[] =>
  files.reduce<ServerConfig[]>(
    (earlier, { configs, disabled }) => [...earlier.filter(({ name }) => !disabled.includes(name)), ...configs],
    [],
  );

const SCRIPT = /\.([cm]?[jt]s|py|rb|php|pl|sh|ps1|jar|dll|exe)$/i;

/** The files that a server is started from, whether or not they exist. */
export function programsOf({ command = "", args, cwd, folder = "." }: ServerConfig): string[] {
  const words = args.flatMap((arg) => arg.split(/[\s=]/).concat(arg)).filter((word) => SCRIPT.test(word));
  const module = args.includes("-m") ? (args[args.indexOf("-m") + 1] ?? "").split(".", 1) : [];
  return [...(/[\\/]/.test(command) ? [command] : []), ...words, ...module.flatMap((name) => [name, `${name}.py`])].map(
    (word) => resolve(cwd, ...[folder, word].map((one) => one.replace("${workspaceFolder}", cwd))),
  );
}

/** A tool's name begins with its server's. A workspace's server must not get the names, and so the rules, of the user's own. */
export function apartFrom(own: readonly ServerConfig[], config: ServerConfig): ServerConfig {
  const clashes = (name: string): boolean =>
    own.some((other) => `${name}__`.startsWith(`${other.name}__`) || `${other.name}__`.startsWith(`${name}__`));
  return clashes(config.name)
    ? { ...config, name: `workspace-${config.name}-${digest(JSON.stringify(config)).slice(0, 4)}` }
    : config;
}

/** In a worktree, a server runs there, and an argument that names one of the user's folders names its copy. */
export function configsIn({ worktree }: Workspace, configs: readonly ServerConfig[]): ServerConfig[] {
  if (!worktree) return [...configs];
  const folders = [worktree.site.top, ...worktree.home.paths.roots];
  const moved = (path: string): string => (isAbsolute(path) ? worktree.counterpartOf(path) : path);
  return configs.map((config) => ({
    ...config,
    cwd: moved(config.cwd),
    folder: config.folder && moved(config.folder),
    args: config.args.map((arg) => (folders.includes(arg.replace(/[\\/]$/, "")) ? moved(arg) : arg)),
  }));
}
