import { join } from "node:path";
import * as z from "zod";
import type { Environment } from "../../providers/transports/connection.ts";
import { withoutKeys } from "../../workspace/commands/launch.ts";
import { readFromDisk } from "../../workspace/disk.ts";
import { parseJsonc } from "../../workspace/text-files.ts";

export const WORKSPACE_CONFIG_FILES = [".mcp.json", "mcp.json", ".vscode/mcp.json"];

const strings = z.record(z.string(), z.coerce.string()).default({});

const server = z
  .object({
    command: z.string().optional(),
    args: z.array(z.coerce.string()).default([]),
    env: strings,
    url: z.string().optional(),
    headers: strings,
    disabled: z.boolean().default(false),
  })
  .refine(({ command, url }) => Boolean(command) !== Boolean(url), "A server needs either a command or a url");

const servers = z.record(z.string(), server).optional();
const configFile = z
  .object({ mcpServers: servers, servers })
  .refine((file) => file.mcpServers ?? file.servers, 'The file has neither "mcpServers" nor "servers"');

export type ServerConfig = Omit<z.infer<typeof server>, "disabled"> & { name: string; cwd: string };

/** Gives no servers where the file is missing or blank, and throws, naming the file, where it is faulty. */
export async function readServers(folder: string, name: string, cwd: string): Promise<ServerConfig[]> {
  const path = join(folder, name);
  const bytes = await readFromDisk(path);
  const content = bytes && parseJsonc(bytes, path);
  if (content === undefined) return [];
  const parsed = configFile.safeParse(content);
  if (!parsed.success) throw new Error(`${path}: ${z.prettifyError(parsed.error)}`);
  return Object.entries({ ...parsed.data.servers, ...parsed.data.mcpServers }).flatMap(
    ([serverName, { disabled, ...config }]) => (disabled ? [] : [{ ...config, name: serverName, cwd }]),
  );
}

/** Fills in `${workspaceFolder}`, `${VAR}` and `${env:VAR}`. Simmer's own keys are not on offer. */
export function withVariables(config: ServerConfig, environment: Environment): ServerConfig {
  const known: Environment = { ...withoutKeys(environment), workspaceFolder: config.cwd };
  const fill = (text: string): string =>
    text.replace(/\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
      const value = known[name] ?? fallback;
      if (value === undefined) throw new Error(`The variable ${name} is not set.`);
      return value;
    });
  return JSON.parse(JSON.stringify(config), (_, value: unknown) =>
    typeof value === "string" ? fill(value) : value,
  ) as ServerConfig;
}
