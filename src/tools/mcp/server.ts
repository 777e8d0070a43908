import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  ToolListChangedNotificationSchema,
  type CallToolResult,
  type Tool as Listed,
} from "@modelcontextprotocol/sdk/types.js";
import { digest, sliceText } from "../../util/text.ts";
import { storeImage } from "../images.ts";
import { appearanceOfMcpTool, type Outcome, type Tool, type ToolContext } from "../tool.ts";
import type { ServerConfig } from "./config.ts";

const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 2000;
const CALL_TIMEOUT_MS = 10 * 60_000;

/** A name that had to be changed to suit the providers gets a digest, so that two never collide. */
function declaredName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  const safe = name.replace(/[^\w-]/g, "_");
  return safe === name && name.length <= MAX_NAME_LENGTH
    ? name
    : `${safe.slice(0, MAX_NAME_LENGTH - 7)}_${digest(name).slice(0, 6)}`;
}

function outcomeOf({ content, structuredContent, isError }: CallToolResult, { conversation }: ToolContext): Outcome {
  const texts = content.flatMap((part) => {
    if (part.type === "text") return [part.text];
    if (part.type === "resource" && "text" in part.resource) return [part.resource.text];
    return part.type === "resource_link" ? [part.uri] : [`[${part.type}]`];
  });
  const images = content.flatMap((part) =>
    part.type === "image" ? [storeImage(conversation.blobs, Buffer.from(part.data, "base64"))] : [],
  );
  return { text: texts.join("\n") || JSON.stringify(structuredContent ?? {}), images, isError };
}

/** One MCP server. Its tools stay listed when it dies, and the next call starts it again. */
export class McpServer {
  tools: Tool[] = [];
  private client: Promise<Client> | undefined;
  private opening: Client | undefined;

  constructor(private readonly config: ServerConfig) {}

  connect(): Promise<Client> {
    this.client ??= this.open().catch((error: unknown) => {
      this.client = undefined;
      throw error;
    });
    return this.client;
  }

  async close(): Promise<void> {
    await this.opening?.close();
  }

  private async open(): Promise<Client> {
    const { command = "", args, env, url, headers, cwd } = this.config;
    const client = (this.opening = new Client({ name: "simmer", version: "1" }));
    client.onclose = (): void => {
      this.client = undefined;
    };
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.list(client));
    // The stdio transport passes on only a few harmless variables beside `env`.
    await client.connect(
      url
        ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
        : new StdioClientTransport({ command, args, env, cwd, stderr: "ignore" }),
    );
    await this.list(client);
    return client;
  }

  private async list(client: Client): Promise<void> {
    if (!client.getServerCapabilities()?.tools) return;
    const listed: Listed[] = [];
    let cursor: string | undefined;
    do {
      const page = await client.listTools({ cursor });
      listed.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    this.tools = listed.map((tool) => this.toTool(tool));
  }

  private toTool({ name: ownName, description = "", inputSchema: { $schema: _, ...parameters } }: Listed): Tool {
    const name = declaredName(this.config.name, ownName);
    return {
      declaration: { name, description: sliceText(description, 0, MAX_DESCRIPTION_LENGTH), parameters },
      ...appearanceOfMcpTool(name),
      concurrent: false,
      run: async (args, context): Promise<Outcome> => {
        await context.permit({ kind: "mcp", tool: name, args: JSON.stringify(args, null, 2) });
        const client = await this.connect();
        const call = { name: ownName, arguments: args as Record<string, unknown> };
        const options = { signal: AbortSignal.any([context.signal]), timeout: CALL_TIMEOUT_MS };
        const watch = await context.watchFiles(appearanceOfMcpTool(name).label);
        const result = await client.callTool(call, undefined, options).finally(watch.end);
        return outcomeOf(result as CallToolResult, context);
      },
    };
  }
}
