// From what the user submits to what is logged. Past a limit it is refused whole, so the caller still has it.
import { DEFAULT_DENSITY } from "../cache/size.ts";
import { hardLimit } from "../compaction/settings.ts";
import type { Blobs } from "../log/blobs.ts";
import type { Attachment, UserInput } from "../log/content.ts";
import { cutMiddle } from "../util/text.ts";
import { storeImage } from "../tools/images.ts";
import { resultLimit } from "../util/limits.ts";
import type { Skill } from "./context/skills.ts";

const MAX_MESSAGE_BYTES = 1_000_000;
const MAX_IMAGES = 20;

export interface Submission {
  text: string;
  attachments?: readonly Attachment[];
  images?: readonly Uint8Array[];
}

export function parseSlashCommand(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ""] = /^\s*\/([\w:.-]+)(?:\s+(.*))?$/s.exec(text) ?? [];
  return name ? { name: name.toLowerCase(), rest: rest.trim() } : undefined;
}

export function skillAttachments(text: string, skills: readonly Skill[]): Attachment[] {
  const called = parseSlashCommand(text)?.name;
  return skills
    .filter(({ name }) => name.toLowerCase() === called)
    .map(({ name, path, body }) => ({ label: `Skill ${name} (${path}), to follow now`, text: body }));
}

export function toInput({ text, attachments = [], images = [] }: Submission, window: number, blobs: Blobs): UserInput {
  if (!text.trim() && attachments.length + images.length === 0) throw new Error("The message is empty.");
  if (images.length > MAX_IMAGES)
    throw new Error(`A message takes up to ${MAX_IMAGES} images, and this one has ${images.length}.`);
  const bounded = attachments.map(({ label, text: whole }) => ({
    label,
    text: cutMiddle(whole, resultLimit(window), "Read the source for them.").toWellFormed(),
  }));
  const bytes = Buffer.byteLength([text, ...bounded.map((attachment) => attachment.text)].join(""));
  const limit = Math.min(MAX_MESSAGE_BYTES, Math.floor(hardLimit(window) / 2 / DEFAULT_DENSITY));
  if (bytes > limit) {
    throw new Error(
      `The message is ${bytes} bytes, and this model takes up to ${limit} in one. Save it as a file and mention that.`,
    );
  }
  return {
    text: text.toWellFormed(),
    attachments: bounded,
    images: images.map((image) => storeImage(blobs, image)),
  };
}
