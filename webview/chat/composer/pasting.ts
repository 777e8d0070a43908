import { MEGABYTE } from "../../../src/util/limits.ts";
import { post } from "../../shared/host.ts";
import { addToDraft, draftError } from "./draft.ts";

/** Providers scale a larger image down anyway, and refuse one beside many others. */
const MAX_SIDE_PIXELS = 2000;
const MAX_UNCHANGED_BYTES = 4 * MEGABYTE;
const MAX_PASTED_BYTES = 50 * MEGABYTE;
const JPEG_QUALITY = 0.9;

function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => {
        resolve(reader.result as string);
      },
      onerror: reject,
    });
    reader.readAsDataURL(blob);
  });
}

async function fitted(file: File): Promise<Blob> {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, MAX_SIDE_PIXELS / Math.max(bitmap.width, bitmap.height));
  if (scale === 1 && file.size <= MAX_UNCHANGED_BYTES && /png|jpeg|gif|webp/.test(file.type)) return file;
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  const lossless = await canvas.convertToBlob();
  return lossless.size <= MAX_UNCHANGED_BYTES
    ? lossless
    : canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}

async function addImages(files: readonly File[]): Promise<void> {
  for (const file of files) {
    if (file.size > MAX_PASTED_BYTES) {
      draftError.value = `${file.name} is over the limit of ${MAX_PASTED_BYTES / MEGABYTE} MB.`;
      continue;
    }
    try {
      addToDraft({ text: "", attachments: [], images: [await dataUrlOf(await fitted(file))] });
    } catch {
      draftError.value = `${file.name} is not an image that can be read. Mention other files with @.`;
    }
  }
}

export function onPaste(event: ClipboardEvent): void {
  // Spreadsheets and word processors put a picture of the text on the clipboard beside it.
  if (!event.clipboardData?.files.length || event.clipboardData.types.includes("text/plain")) return;
  event.preventDefault();
  void addImages([...event.clipboardData.files]);
}

export function onDrop(event: DragEvent): void {
  const files = [...(event.dataTransfer?.files ?? [])];
  const list = ["application/vnd.code.uri-list", "text/uri-list"]
    .map((type) => event.dataTransfer?.getData(type))
    .find(Boolean);
  const uris = list?.split(/\r?\n/).filter((uri) => /^(file|vscode-remote):/.test(uri)) ?? [];
  if (files.length + uris.length === 0) return;
  event.preventDefault();
  if (files.length > 0) void addImages(files);
  else post({ type: "drop", uris });
}
