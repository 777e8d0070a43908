import { isUtf8 } from "node:buffer";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";

export const BOM = "\uFEFF";

const notText = (name: string): Error =>
  new Error(`${name} is not UTF-8 text: it is binary, or in another encoding such as UTF-16 or Latin-1.`);

export const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);

/** Keeps a BOM and every line end, so that encoding the text again gives the same bytes. */
export function decodeText(bytes: Buffer, name: string): string {
  if (isText(bytes)) return bytes.toString("utf8");
  throw notText(name);
}

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

/** As the model sees a file: the same whichever system saved it. */
export const normalised = (text: string): string => withoutBom(text).replace(/\r\n?/g, "\n");

/** Decodes a file that comes in pieces, to what `normalised` makes of the whole. */
export class PieceDecoder {
  private readonly decoder = new TextDecoder("utf-8", { fatal: true });
  private endedInCr = false;

  constructor(private readonly name: string) {}

  /** Call it last with no piece. */
  decode(piece?: Buffer): string {
    if (piece?.includes(0)) throw notText(this.name);
    let text: string;
    try {
      text = this.decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      throw notText(this.name);
    }
    const start = this.endedInCr && text.startsWith("\n") ? 1 : 0;
    this.endedInCr = text.endsWith("\r");
    return text.slice(start).replace(/\r\n?/g, "\n");
  }
}

export const lineEndOf = (text: string): string | undefined => /\r\n?|\n/.exec(text)?.[0];

/** JSON as the editor takes it, with comments and trailing commas. A blank file gives undefined. */
export function parseJsonc(bytes: Buffer, path: string): unknown {
  const text = normalised(decodeText(bytes, path));
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  throw new Error(
    `${path}, line ${text.slice(0, first.offset).split("\n").length}: ${printParseErrorCode(first.error)}.`,
  );
}
