// Seeded filler: text and images.
import { crc32, deflateSync } from "node:zlib";

const WORDS =
  "parse token buffer index cursor range value record queue stream offset header layout filter merge window socket schema result handle vector matrix scope branch commit module render update length source target".split(
    " ",
  );

export type Random = () => number;

/** Mulberry32. */
export function seeded(seed: number): Random {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function prose(characters: number, seed = 1): string {
  const random = seeded(seed);
  let text = "";
  for (let count = 1; text.length < characters; count++)
    text += `${WORDS[Math.floor(random() * WORDS.length)] ?? ""}${count % 12 ? " " : "\n"}`;
  return text.trimEnd();
}

function chunk(type: string, data: Buffer): Buffer {
  const framed = Buffer.alloc(data.length + 12);
  framed.writeUInt32BE(data.length);
  framed.write(type, 4);
  data.copy(framed, 8);
  framed.writeUInt32BE(crc32(framed.subarray(4, -4)), data.length + 8);
  return framed;
}

/** A valid PNG in one shade of grey. */
export function png(width: number, height: number, shade = 0): Buffer {
  const header = Buffer.of(0, 0, width >> 8, width, 0, 0, height >> 8, height, 8, 0, 0, 0, 0);
  const row = Buffer.alloc(width + 1, shade).fill(0, 0, 1);
  const pixels = deflateSync(Buffer.concat(Array.from({ length: height }, () => row)));
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", header),
    chunk("IDAT", pixels),
    chunk("IEND", Buffer.of()),
  ]);
}
