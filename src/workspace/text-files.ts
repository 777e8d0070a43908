import { isUtf8 } from "node:buffer";
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";

export const BOM = "\uFEFF";

/** Keeps a BOM and every line end, so that encoding the text again gives the same bytes. */
export function decodeText(bytes: Buffer, name: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString("utf8");
  throw new Error(`${name} is not UTF-8 text: it is binary, or in another encoding such as UTF-16 or Latin-1.`);
}

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

/** As the model sees a file: the same whichever system saved it. */
export const normalised = (text: string): string => withoutBom(text).replace(/\r\n?/g, "\n");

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
