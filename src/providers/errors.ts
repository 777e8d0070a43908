import { messageOf } from "../util/errors.ts";
import { opening } from "../util/text.ts";

export type ErrorKind =
  | "noKey"
  | "badKey"
  | "billing"
  | "notFound"
  | "rateLimit"
  | "overloaded"
  | "network"
  | "overflow"
  | "staleReasoning"
  | "rejected";

const ADVICE: Record<ErrorKind, string> = {
  noKey: "No API key is set.",
  badKey: "The provider refused the API key. Set a valid one, then continue.",
  billing: "The account is out of credit or over its spending limit. Top it up, then continue.",
  notFound: "The provider does not know this model or address. Check the model's name and the base URL.",
  rateLimit: "The provider is rate-limiting this key. Wait a moment, then continue.",
  overloaded: "The provider is overloaded. Wait a moment, then continue.",
  network: "The connection to the provider failed. Check your network and the base URL, then continue.",
  overflow: "The conversation is too long for this model.",
  staleReasoning: "The provider refused the model's earlier thinking.",
  rejected: "The provider rejected the request.",
};

export class ProviderError extends Error {
  constructor(
    readonly kind: ErrorKind,
    readonly detail: string,
    readonly retryAfterMs?: number,
  ) {
    super(`${ADVICE[kind]} ${detail}`);
  }

  /** The same request may work later. */
  get passing(): boolean {
    return this.kind === "rateLimit" || this.kind === "overloaded" || this.kind === "network";
  }

  /** The request's content is at fault, and not the key, the account or the connection. */
  get aboutContent(): boolean {
    return this.kind === "rejected" || this.kind === "overflow" || this.kind === "staleReasoning";
  }
}

const OVERFLOW =
  /prompt (is )?too long|context_length_exceeded|exceeds the (context window|available context size)|maximum context length|input token count.*exceeds the maximum|range of input length should be|exceeded model token limit|greater than the context length|ContextWindowExceeded|input is too long|request_too_large/is;

function kindOf(status: number | undefined, text: string): ErrorKind {
  if (status === 402 || /insufficient_quota|credit balance|spend(ing)? (cap|limit)/i.test(text)) return "billing";
  if (status === 429 || /rate.?limit/i.test(text)) return "rateLimit";
  if (status === 413 || OVERFLOW.test(text)) return "overflow";
  if (status === 401 || status === 403 || /API.key.(not.valid|invalid)|default credentials/i.test(text))
    return "badKey";
  if (status === 404) return "notFound";
  if (/bound to a different conversation|invalid.{1,4}signature/i.test(text)) return "staleReasoning";
  if ((status ?? 0) >= 500 || /overloaded|server_error|api_error/i.test(text)) return "overloaded";
  if (status === 408 || status === 409) return "network";
  return status !== undefined || /invalid_(request|prompt)/.test(text) ? "rejected" : "network";
}

/** The fields that the vendors' SDK errors share. */
interface SdkError {
  status?: number;
  code?: unknown;
  headers?: Headers;
  cause?: unknown;
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** Gives any failure of a request its kind, with the key kept out of its text. */
export function toProviderError(error: unknown, key: string | undefined): ProviderError {
  if (error instanceof ProviderError) return error;
  const { status, code, headers } = (error ?? {}) as SdkError;
  const raw = messageOf(rootCause(error));
  const text = key ? raw.replaceAll(key, "[key]") : raw;
  const sentence = /"message":\s*"((?:[^"\\]|\\.)*)"/.exec(text)?.[1]?.replaceAll('\\"', '"') ?? text;
  const retryAfterSeconds = Number(headers?.get("retry-after") ?? NaN);
  return new ProviderError(
    kindOf(status, `${typeof code === "string" ? code : ""} ${text}`),
    `(${opening(sentence, 500)})`,
    Number.isFinite(retryAfterSeconds) ? retryAfterSeconds * 1000 : undefined,
  );
}
