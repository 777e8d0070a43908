// The message that the user is writing, kept beside the log. Its text changes at each key, so its large parts lie apart.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { NO_DRAFT } from "../util/drafts.ts";
import { unlessMissing } from "../util/errors.ts";
import { attachment } from "./content.ts";
import { writePrivate } from "./store.ts";

const TEXT = "draft.txt";
const ATTACHED = "draft.json";

/** Images are data URLs. */
export const draft = z.object({
  text: z.string(),
  attachments: z.array(attachment.pick({ label: true, text: true })),
  images: z.array(z.string()),
});
export type Draft = z.infer<typeof draft>;

export class SavedDraft {
  private constructor(
    private readonly folder: string,
    public value: Draft,
  ) {}

  /** Damaged attachments do not keep the text, or the conversation, from opening. */
  static async in(folder: string): Promise<SavedDraft> {
    const read = (name: string): Promise<string> => readFile(join(folder, name), "utf8");
    const attached = await read(ATTACHED)
      .then((json) => draft.omit({ text: true }).parse(JSON.parse(json)))
      .catch(() => undefined);
    return new SavedDraft(folder, { ...NO_DRAFT, ...attached, text: (await read(TEXT).catch(unlessMissing)) ?? "" });
  }

  update(change: Partial<Draft>): void {
    const { text, ...attached } = (this.value = { ...this.value, ...change });
    if (change.text !== undefined) writePrivate(join(this.folder, TEXT), text);
    if (change.attachments ?? change.images) writePrivate(join(this.folder, ATTACHED), JSON.stringify(attached));
  }
}
