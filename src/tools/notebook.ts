import * as z from "zod";
import { withoutBom } from "../workspace/text-files.ts";

const notebook = z.looseObject({ cells: z.array(z.looseObject({ cell_type: z.string() })) });

/** A JSON string of base64 under a media type, as notebooks embed images. */
const EMBEDDED_MEDIA = /("(?:image\/(?!svg)|application\/pdf|audio\/|video\/)[\w.+-]*":\s*)(?:"[^"]*"|\[[^\]]*\])/g;

export const isNotebook = (path: string): boolean => /\.ipynb$/i.test(path);

export const withoutMedia = (text: string): string => text.replace(EMBEDDED_MEDIA, '$1"[media left out]"');

export function assertNotebook(text: string): void {
  try {
    notebook.parse(JSON.parse(withoutBom(text)));
  } catch {
    throw new Error("That would not leave a valid notebook, so the file is untouched. Edit the JSON as read shows it.");
  }
}
