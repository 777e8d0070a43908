// Why a request failed, in one line. Statuses and codes decide; patterns are only for what vendors give no code.
import * as z from "zod";
import type { Remedy } from "../log/records.ts";
import { causesOf, codeOf, messageOf } from "../util/errors.ts";
import { formatDuration } from "../util/format.ts";
import { opening } from "../util/text.ts";

export type ErrorKind =
  | "noKey"
  | "badKey"
  | "badAddress"
  | "notRunning"
  | "proxy"
  | "blocked"
  | "noStream"
  | "garbled"
  | "forbidden"
  | "billing"
  | "notFound"
  | "rateLimit"
  | "overloaded"
  | "network"
  | "silence"
  | "overflow"
  | "staleReasoning"
  | "alternation"
  | "rejected"
  | "internal";

const KINDS: Record<ErrorKind, [advice: string, remedy?: Remedy]> = {
  noKey: ["No API key is set.", "setKey"],
  badKey: ["The provider refused the API key. Set a valid one, then continue.", "setKey"],
  badAddress: ["The provider's address cannot be used.", "providers"],
  notRunning: ["Nothing is listening at the provider's address. Start the server, then continue.", "providers"],
  proxy: ["The proxy did not pass the request on. Check its address and your sign-in there, then continue."],
  blocked: ["A proxy or a gateway turned the request away.", "providers"],
  noStream: ["The provider's address did not answer as a model's server does.", "providers"],
  garbled: ["The provider's reply was garbled."],
  forbidden: ["This account may not use that model, or not from here.", "chooseModel"],
  billing: ["The account is out of credit or over its spending limit. Top it up or raise the limit, then continue."],
  notFound: [
    "The provider does not know this model or address. Check the model's name and the address.",
    "chooseModel",
  ],
  rateLimit: ["The provider is rate-limiting this key."],
  overloaded: ["The provider is overloaded."],
  network: ["The connection to the provider failed. Check your network and its address, then continue.", "providers"],
  silence: ["The provider stopped answering."],
  overflow: ["The conversation is too long for this model or its gateway.", "compact"],
  staleReasoning: ["The provider refused the model's earlier thinking."],
  alternation: ["The model's chat template refused the order of messages."],
  rejected: ["The provider rejected the request."],
  internal: ["Simmer could not handle this request or its reply. That is a fault in Simmer: please report it."],
};

interface Particulars {
  retryAfterMs?: number;
  /** The field of the request that is at fault. */
  param?: string;
}

export class ProviderError extends Error {
  readonly retryAfterMs?: number;
  readonly param?: string;

  constructor(
    readonly kind: ErrorKind,
    readonly detail: string,
    { retryAfterMs, param }: Particulars = {},
  ) {
    const wait =
      kind === "rateLimit" || kind === "overloaded"
        ? ` Wait ${retryAfterMs ? formatDuration(retryAfterMs) : "a moment"}, then continue.`
        : "";
    super(`${KINDS[kind][0]}${wait} ${detail}`);
    [this.retryAfterMs, this.param] = [retryAfterMs, param];
  }

  get remedy(): Remedy | undefined {
    return KINDS[this.kind][1];
  }

  /** The same request may work later. */
  get passing(): boolean {
    return ["rateLimit", "overloaded", "network", "silence", "garbled"].includes(this.kind);
  }

  /** The request's content is at fault, and not the key, the account or the connection. */
  get aboutContent(): boolean {
    return ["rejected", "overflow", "staleReasoning", "alternation"].includes(this.kind);
  }
}

/** For an error that comes as an event of a stream, in the shape that the SDKs give theirs. */
export const reported = (error: { code?: string | null; message: string; param?: string | null }): Error =>
  Object.assign(new Error(error.message), { error });

const CODES: Record<string, ErrorKind> = {
  insufficient_quota: "billing",
  enforced_spend_limit_reached: "billing",
  billing_error: "billing",
  billing_hard_limit_reached: "billing",
  context_length_exceeded: "overflow",
  exceed_context_size_error: "overflow",
  request_too_large: "overflow",
  invalid_api_key: "badKey",
  authentication_error: "badKey",
  API_KEY_INVALID: "badKey",
  UnrecognizedClientException: "badKey",
  InvalidSignatureException: "badKey",
  ExpiredTokenException: "badKey",
  model_not_found: "notFound",
  rate_limit_error: "rateLimit",
  rate_limit_exceeded: "rateLimit",
  throttlingException: "rateLimit",
  overloaded_error: "overloaded",
  api_error: "overloaded",
  server_error: "overloaded",
  internalServerException: "overloaded",
  serviceUnavailableException: "overloaded",
  modelStreamErrorException: "overloaded",
};

const STATUSES: Record<number, ErrorKind> = {
  401: "badKey",
  402: "billing",
  403: "forbidden",
  404: "notFound",
  408: "silence",
  409: "overloaded",
  413: "overflow",
  429: "rateLimit",
};

const PATTERNS: [RegExp, ErrorKind][] = [
  [/credit balance|spend(ing)? (cap|limit)/i, "billing"],
  [/rate.?limit|too many requests/i, "rateLimit"],
  [
    /(prompt|input) (is )?too long|exceeds the (context window|available context size|limit of \d)|maximum (context|prompt) length|reduce the length of the messages|input token count.*exceeds the maximum|range of input length should be|exceeded model token limit|(greater|longer) than the (model'?s )?context length|context (window exceeds|length of only)|ContextWindowExceeded/is,
    "overflow",
  ],
  [/roles must alternate/i, "alternation"],
  [/bound to a different conversation|invalid.{1,4}signature/i, "staleReasoning"],
  [/API.key.(not.valid|invalid)|API key is valid|token has expired/i, "badKey"],
];

const text = z.string().optional().catch(undefined);

/** The fields that vendors' error bodies have between them. */
const errorBody = z.looseObject({
  message: text,
  type: text,
  param: text,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  details: z
    .preprocess((value) => [value].flat(), z.array(z.looseObject({ error_code: text, reason: text, retryDelay: text })))
    .catch([]),
  error: z.unknown().optional(),
  /** OpenRouter keeps the upstream provider's own body here. */
  metadata: z.looseObject({ raw: z.unknown().optional() }).optional().catch(undefined),
});
type ErrorBody = z.infer<typeof errorBody>;

export function jsonIn(source: string): unknown {
  try {
    return JSON.parse(source.slice(source.indexOf("{"), source.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}

/** An error's body and those within it, the innermost first. */
function bodiesIn(value: unknown): ErrorBody[] {
  const body = errorBody.safeParse(typeof value === "string" ? (jsonIn(value) ?? { message: value }) : value).data;
  if (!body) return [];
  return [...bodiesIn(body.error ?? body.metadata?.raw ?? jsonIn(body.message ?? "")), body];
}

const isPage = (message: string): boolean => /<(!doctype|html)/i.test(message);

/** Of a gateway's HTML page, only the title says anything. */
export const withoutPage = (message: string): string =>
  isPage(message) ? (/<title>([^<]*)/i.exec(message)?.[1] ?? "It sent a web page.") : message;

function kindOf(status: number | undefined, codes: readonly string[], message: string): ErrorKind {
  const byStatus = STATUSES[status ?? 0];
  const byPattern = PATTERNS.find(([pattern]) => pattern.test(message))?.[1];
  const byCode = codes.flatMap((code) => (Object.hasOwn(CODES, code) ? (CODES[code] ?? []) : []))[0];
  if (byCode === "billing" || byPattern === "billing") return "billing";
  if (byStatus === "forbidden" && isPage(message)) return "blocked";
  if (byStatus === "forbidden" && byPattern === "badKey") return "badKey";
  // Local servers give a template's complaint as a server error.
  if (byCode && byCode !== "overloaded") return byCode;
  return byStatus ?? byPattern ?? byCode ?? ((status ?? 0) >= 500 ? "overloaded" : "rejected");
}

export interface ErrorContext {
  /** Kept out of the text. */
  key?: string;
  usesCloudSignIn?: boolean;
  /** A code that means something else with this provider. */
  limitsRateWith?: string;
}

/** Gives any failure of a request its kind. */
export function toProviderError(error: unknown, { key, usesCloudSignIn, limitsRateWith }: ErrorContext): ProviderError {
  const causes = causesOf(error);
  const known = causes.find((cause) => cause instanceof ProviderError);
  if (known) return known;
  const detailOf = (message: string): string =>
    `(${opening(withoutPage(key ? message.replaceAll(key, "[key]") : message).replace(/^(\d{3} )\1/, "$1"), 500)})`;
  const { status, headers, error: body } = (error ?? {}) as { status?: number; headers?: Headers; error?: unknown };
  if (status === undefined && body === undefined) {
    const root = messageOf(causes.at(-1));
    if (causes.some((cause) => /credentials/i.test(messageOf(cause))))
      return new ProviderError("noKey", detailOf(root));
    const isNetwork = causes.some((cause) => /^(UND_ERR_|E[A-Z]+$)/.test(codeOf(cause) ?? ""));
    if (error instanceof SyntaxError) return new ProviderError("garbled", detailOf(root));
    return new ProviderError(isNetwork ? "network" : "internal", detailOf(root));
  }
  const bodies = bodiesIn(body ?? messageOf(error));
  const details = bodies.flatMap((one) => one.details);
  const codes = [
    ...details.flatMap((detail) => [detail.error_code, detail.reason]),
    ...bodies.flatMap(({ code, type }) => [code, type]),
    headers?.get("x-amzn-errortype")?.split(":")[0],
  ].filter((code) => code !== undefined && code !== limitsRateWith);
  const message = bodies.find((one) => one.message)?.message ?? messageOf(error);
  const kind = kindOf(status ?? codes.find((code) => typeof code === "number"), codes.map(String), message);
  const retryAfter = headers?.get("retry-after") ?? details.find(({ retryDelay }) => retryDelay)?.retryDelay ?? "";
  const retryAfterMs = /^[\d.]+s?$/.test(retryAfter)
    ? parseFloat(retryAfter) * 1000
    : Date.parse(retryAfter) - Date.now();
  const sentNoKey = kind === "badKey" && !key && !usesCloudSignIn;
  return new ProviderError(sentNoKey ? "noKey" : kind, detailOf(message), {
    retryAfterMs: Number.isNaN(retryAfterMs) ? undefined : Math.max(0, retryAfterMs),
    param: bodies.find(({ param }) => param)?.param,
  });
}
