// What users, models and tools contribute to a conversation.
import * as z from "zod";

export const blobHash = z.string().regex(/^[0-9a-f]{64}$/);

export const image = z.object({
  hash: blobHash,
  mime: z.string(),
  bytes: z.number(),
  width: z.number(),
  height: z.number(),
});
export type Image = z.infer<typeof image>;

export const attachment = z.object({ label: z.string(), text: z.string() });
export type Attachment = z.infer<typeof attachment>;

export const userInput = z.object({ text: z.string(), attachments: z.array(attachment), images: z.array(image) });
export type UserInput = z.infer<typeof userInput>;

/** Provider data that goes back as it came: signatures, encrypted reasoning, item ids. */
export const replay = z.record(z.string(), z.unknown());
export type Replay = z.infer<typeof replay>;

const call = z.object({
  type: z.literal("call"),
  id: z.string(),
  name: z.string(),
  /** Always the text of a JSON object. */
  args: z.string(),
  /** The model's own arguments were not a JSON object, so the call is never run. */
  malformed: z.boolean().optional(),
  replay: replay.optional(),
});
export type Call = z.infer<typeof call>;

export const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), replay: replay.optional() }),
  z.object({ type: z.literal("reasoning"), text: z.string(), replay: replay.optional() }),
  call,
]);
export type Block = z.infer<typeof block>;

export const stopReason = z.enum(["end", "tools", "length", "refusal", "cancelled"]);
export type StopReason = z.infer<typeof stopReason>;

export const todo = z.object({ text: z.string(), status: z.enum(["pending", "active", "done"]) });
export type Todo = z.infer<typeof todo>;

/** Both sides name blobs; a missing side means that the file did not exist. */
export const fileChange = z.object({ path: z.string(), before: blobHash.optional(), after: blobHash.optional() });
export type FileChange = z.infer<typeof fileChange>;

export const mode = z.enum(["ask", "acceptEdits", "plan"]);
export type Mode = z.infer<typeof mode>;

export const callsIn = (blocks: readonly Block[]): Call[] => blocks.filter((part) => part.type === "call");

export const textIn = (blocks: readonly Block[]): string =>
  blocks.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
