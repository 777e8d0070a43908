// `@path` in a message attaches that file or folder. Pasted text may hold mentions too, so secrets and paths outside
// the workspace are never attached: the model can ask to read them.
import { existsSync } from "node:fs";
import type { Attachment } from "../log/content.ts";
import { resultLimit } from "../util/limits.ts";
import { readPlace } from "../tools/built-in/read.ts";
import type { Agent } from "./agent.ts";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|([^\s"]{1,1000}))/g;
const MAX_MENTIONS = 50;

export const asMention = (name: string): string => (/\s/.test(name) ? `@"${name}"` : `@${name}`);

export function mentionsIn(text: string): string[] {
  const names = [...text.matchAll(MENTION)].map(([, quoted, bare = ""]) => quoted ?? bare.replace(/[.,;:!?)]+$/, ""));
  return [...new Set(names)].filter(Boolean).slice(0, MAX_MENTIONS);
}

export interface Mentioned {
  attachments: Attachment[];
  images: Uint8Array[];
}

export async function readMentions(text: string, { host, conversation, engine }: Agent): Promise<Mentioned> {
  const limit = resultLimit(host.models.describe(engine.heads.choice).window);
  const mentioned: Mentioned = { attachments: [], images: [] };
  for (const name of mentionsIn(text)) {
    const place = await host.workspace.locate(name).catch(() => undefined);
    if (!place?.inside || place.secret || !existsSync(place.path)) continue;
    const { text: content, images = [] } = await readPlace(place, {}, { files: host.files, conversation, limit });
    mentioned.attachments.push({ label: place.name, text: content });
    for (const { hash } of images) mentioned.images.push(await conversation.blobs.get(hash));
  }
  return mentioned;
}
