import { readdir, stat } from "node:fs/promises";
import * as z from "zod";
import { unlessMissing } from "../../util/errors.ts";
import { sha256, sliceText } from "../../util/text.ts";
import { isImageName, storeImage } from "../images.ts";
import { isNotebook, withoutMedia } from "../notebook.ts";
import { decodeText, normalised } from "../../workspace/text-files.ts";
import type { Place } from "../../workspace/paths.ts";
import { defineTool, type Outcome, type Tool, type ToolContext } from "../tool.ts";

/** Room for the note on how to get the next page. */
const NOTE_LENGTH = 200;

interface Range {
  offset?: number | undefined;
  limit?: number | undefined;
}

function page(text: string, { offset = 1, limit = Infinity }: Range, maxLength: number): string {
  if (text === "") return "[The file is empty.]";
  const lines = text.replace(/\n$/, "").split("\n");
  if (offset > lines.length) throw new Error(`There are only ${lines.length} lines.`);
  let room = maxLength - NOTE_LENGTH;
  const shown: string[] = [];
  for (const line of lines.slice(offset - 1, offset - 1 + limit)) {
    if (line.length >= room && shown.length > 0) break;
    shown.push(
      line.length < room
        ? line
        : `${sliceText(line, 0, room)}\n[Line cut, of ${line.length} characters. search shows any part of it.]`,
    );
    room -= line.length + 1;
  }
  const last = offset + shown.length - 1;
  if (shown.length < lines.length) {
    shown.push(
      `[Lines ${offset}-${last} of ${lines.length}.${last < lines.length ? ` Continue at offset ${last + 1}.` : ""}]`,
    );
  }
  return shown.join("\n").trim() ? shown.join("\n") : "[The file holds only white space.]";
}

async function listing(path: string): Promise<string> {
  const entries = await readdir(path, { withFileTypes: true });
  return (
    entries
      .map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}`)
      .sort()
      .join("\n") || "[The folder is empty.]"
  );
}

type Reader = Pick<ToolContext, "files" | "conversation" | "limit">;

/** Also serves the files and folders that the user mentions. */
export async function readPlace(place: Place, range: Range, { files, conversation, limit }: Reader): Promise<Outcome> {
  if ((await stat(place.path).catch(unlessMissing))?.isDirectory())
    return { text: page(await listing(place.path), range, limit) };
  const bytes = await files.read(place.path);
  if (!bytes) throw new Error(`${place.name} does not exist.`);
  if (isImageName(place.path)) return { text: place.name, images: [storeImage(conversation.blobs, bytes)] };
  const text = normalised(decodeText(bytes, place.name));
  return {
    text: page(isNotebook(place.path) ? withoutMedia(text) : text, range, limit),
    seen: { path: place.path, digest: sha256(bytes) },
  };
}

export const read: Tool = defineTool({
  name: "read",
  description: "Read a text file, an image, a folder's listing or an http(s) URL. Long text comes in pages.",
  schema: z.object({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe("First line, from 1"),
    limit: z.int().min(1).optional().describe("Number of lines"),
  }),
  concurrent: true,
  async run({ path, offset = 1, limit }, context) {
    const range = { offset: Math.max(1, offset), limit };
    if (/^https?:\/\//i.test(path)) {
      const { fetchPage } = await import("./web-page.ts");
      return { text: page(await fetchPage(path, context), range, context.limit) };
    }
    const place = await context.workspace.locate(path);
    await context.permit({ kind: "read", place });
    return readPlace(place, range, context);
  },
});
