// A file's name is bytes, and need not be UTF-8. In such a name each high byte is held as a lone surrogate, as Python
// does it, so that the path is a string which survives JSON and still leads to the same file.
import { isUtf8 } from "node:buffer";
import { readdirSync, readlinkSync } from "node:fs";

const ESCAPE = 0xdc00;
const ESCAPED = /([\udc80-\udcff])/gu;

export function nameFrom(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

/** What to hand to the file system. */
export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const parts = path.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}

export function namesOnDisk(folder: string): string[] {
  const names = readdirSync(onDisk(folder));
  // Reading names as bytes takes twice as long, and is needed only where some were not UTF-8.
  return names.some((name) => name.includes("\uFFFD")) ? readdirSync(onDisk(folder), "buffer").map(nameFrom) : names;
}

export const linkTarget = (path: string): string => nameFrom(readlinkSync(onDisk(path), "buffer"));
