// From what the user submits to what is logged, and back. Past a limit it is refused whole, so the caller still has it.
import { existsSync } from "node:fs";
import { DEFAULT_DENSITY } from "../cache/size.ts";
import { hardLimit } from "../compaction/settings.ts";
import type { Blobs } from "../log/blobs.ts";
import type { Attachment, Image, UserInput } from "../log/content.ts";
import { TextPage } from "../tools/built-in/page.ts";
import { readPlace } from "../tools/built-in/read.ts";
import { storeImage } from "../tools/images.ts";
import { resultLimit } from "../util/limits.ts";
import { cutMiddle, sha256 } from "../util/text.ts";
import { normalised } from "../workspace/text-files.ts";
import type { Agent } from "./agent.ts";
import type { Skill } from "./context/skills.ts";
import type { Services } from "./host.ts";
import { parseSlashCommand } from "./slash-commands.ts";

const MAX_MESSAGE_BYTES = 1_000_000;
const MAX_IMAGES = 20;
export const PROBLEMS_MENTION = "problems";
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|([^\s"]{1,1000}))/g;
const MAX_MENTIONS = 50;

export const asMention = (name: string): string => (/\s/.test(name) ? `@"${name}"` : `@${name}`);

function mentionsIn(text: string): string[] {
  const names = [...text.matchAll(MENTION)].map(([, quoted, bare = ""]) => quoted ?? bare.replace(/[.,;:!?)]+$/, ""));
  return [...new Set(names)].filter(Boolean).slice(0, MAX_MENTIONS);
}

export interface Submission {
  text: string;
  /** One with a path may be the whole of that file. */
  attachments?: readonly { label: string; text: string; path?: string }[];
  images?: readonly Uint8Array[];
}

type Reader = Parameters<typeof readPlace>[2];

/** Pasted text may hold mentions too, so secrets and outside paths are never attached: the model can ask to read them. */
async function mentioned(
  text: string,
  reader: Reader,
  { diagnostics }: Services,
): Promise<{ attachments: Attachment[]; images: Image[] }> {
  const [attachments, images]: [Attachment[], Image[]] = [[], []];
  for (const name of mentionsIn(text)) {
    if (name === PROBLEMS_MENTION && diagnostics)
      attachments.push({ label: "Problems", text: diagnostics.all(), origin: "mention" });
    const place = await reader.workspace.paths.locate(name).catch(() => undefined);
    if (!place?.inside || place.secret || !existsSync(place.path)) continue;
    const { text: content, seen, images: [image] = [] } = await readPlace(place, {}, reader);
    attachments.push({ label: place.name, text: content, origin: "mention", image: image?.hash, seen });
    if (image) images.push(image);
  }
  return { attachments, images };
}

/** A client that embeds a whole file has shown it to the model, as a mention would. */
async function given(
  { label, text, path }: NonNullable<Submission["attachments"]>[number],
  { workspace, limit }: Reader,
): Promise<Attachment> {
  const place =
    path === undefined || text.length > limit ? undefined : await workspace.paths.locate(path).catch(() => undefined);
  const bytes = place && (await workspace.read(place.path).catch(() => undefined));
  if (!bytes || normalised(String(bytes)) !== normalised(text)) return { label, text };
  const { lines } = new TextPage({}, Infinity).add(normalised(text)).finish();
  return { label, text, seen: { path: place.path, digest: sha256(bytes), lines } };
}

function calledSkills(text: string, skills: readonly Skill[]): Attachment[] {
  const called = parseSlashCommand(text)?.name;
  return skills
    .filter(({ name }) => name.toLowerCase() === called)
    .map(({ name, path, body }) => ({ label: `Skill ${name} (${path}), to follow now`, text: body, origin: "skill" }));
}

export async function toInput(
  submission: Submission,
  { conversation, services, notes, heads }: Agent,
): Promise<UserInput> {
  const { text, attachments: own = [], images: pasted = [] } = submission;
  if (!text.trim() && own.length + pasted.length === 0) throw new Error("The message is empty.");
  const { window } = services.models.describe(heads.choice);
  const reader = { workspace: services.workspace, conversation, limit: resultLimit(window) };
  if (parseSlashCommand(text)) await notes.refresh(true);
  const mentions = await mentioned(text, reader, services);
  const imageCount = pasted.length + mentions.images.length;
  if (imageCount > MAX_IMAGES)
    throw new Error(`A message takes up to ${MAX_IMAGES} images, and this one has ${imageCount}.`);

  const attachments = [
    ...(await Promise.all(own.map((attachment) => given(attachment, reader)))),
    ...mentions.attachments,
    ...calledSkills(text, notes.skills),
  ].map((one) => ({ ...one, text: cutMiddle(one.text, reader.limit, "Read the source for them.").toWellFormed() }));
  const bytes = Buffer.byteLength([text, ...attachments.map((attachment) => attachment.text)].join(""));
  const limit = Math.min(MAX_MESSAGE_BYTES, Math.floor(hardLimit(window) / 2 / DEFAULT_DENSITY));
  if (bytes > limit) {
    throw new Error(
      `The message is ${bytes} bytes, and this model takes up to ${limit} in one. Save it as a file and mention that.`,
    );
  }
  const images = [...pasted.map((image) => storeImage(conversation.blobs, image)), ...mentions.images];
  return {
    text: text.toWellFormed(),
    attachments,
    images: [...new Map(images.map((one) => [one.hash, one])).values()],
  };
}

/** What the user gave, less what the text called for: that follows the text which is sent next. */
export function toSubmission({ text, attachments, images }: UserInput, blobs: Blobs): Submission {
  const isMentioned = ({ hash }: Image): boolean => attachments.some(({ image }) => image === hash);
  return {
    text,
    attachments: attachments.flatMap(({ origin, label, text: content }) => (origin ? [] : [{ label, text: content }])),
    images: images.flatMap((image) => (isMentioned(image) ? [] : (blobs.find(image.hash) ?? []))),
  };
}
