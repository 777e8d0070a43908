// What a client sends, in the agent's terms.
import { fileURLToPath } from "node:url";
import type * as acp from "@agentclientprotocol/sdk";
import { isText, type ServerConfig, type Submission } from "../../session/index.ts";

function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

function attachmentsOf(block: acp.ContentBlock): NonNullable<Submission["attachments"]> {
  if (block.type === "resource_link") return [{ label: block.name, text: block.uri }];
  if (block.type === "resource" && "text" in block.resource)
    return [{ label: block.resource.uri, text: block.resource.text, path: pathOf(block.resource.uri) }];
  if (block.type === "audio") throw new Error("Simmer cannot take audio in a prompt.");
  if (block.type !== "resource" || !("blob" in block.resource) || imageIn(block).length > 0) return [];
  const bytes = Buffer.from(block.resource.blob, "base64");
  const text = isText(bytes)
    ? String(bytes)
    : `[${bytes.length} bytes of ${block.resource.mimeType ?? "binary data"}, not shown.]`;
  return [{ label: block.resource.uri, text }];
}

function imageIn(block: acp.ContentBlock): Buffer[] {
  if (block.type === "image") return [Buffer.from(block.data, "base64")];
  const blob = block.type === "resource" && "blob" in block.resource ? block.resource : undefined;
  return blob && /^image\/(png|jpeg|gif|webp)$/.test(blob.mimeType ?? "") ? [Buffer.from(blob.blob, "base64")] : [];
}

export const submissionOf = (prompt: readonly acp.ContentBlock[]): Submission => ({
  text: prompt.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n"),
  attachments: prompt.flatMap(attachmentsOf),
  images: prompt.flatMap(imageIn),
});

const asRecord = (pairs: readonly { name: string; value: string }[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

export function serverConfigOf(server: acp.McpServer, cwd: string): ServerConfig {
  const shared = { name: server.name, cwd, args: [], env: {}, headers: {} };
  if ("command" in server) return { ...shared, command: server.command, args: server.args, env: asRecord(server.env) };
  return { ...shared, url: server.url, headers: asRecord(server.headers), isSse: server.type === "sse" };
}
