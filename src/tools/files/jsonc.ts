import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { decodeText, normalised } from "./text.ts";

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
