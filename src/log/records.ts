// The log's record types. docs/storage.md describes the format; a change here needs a new FORMAT and a migration.
import * as z from "zod";
import { fingerprint, lifetime, lineage, rates, requestKind, tier, usage } from "./billing.ts";
import { blobHash, block, fileChange, image, mode, replay, stopReason, todo, userInput } from "./content.ts";
import { promptHead } from "./prompt-head.ts";

export const FORMAT = 1;

const id = z.int().nonnegative();
const base = z.object({ id, at: z.number() });
const bill = { usage: usage.optional(), rates: rates.optional(), usd: z.number().optional() };

export const logRecord = z.discriminatedUnion("type", [
  base.extend({
    type: z.literal("header"),
    format: z.number(),
    cacheKey: z.string(),
    /** In a branch, records up to this id are copies that another conversation paid for. */
    inheritedThrough: id.optional(),
  }),
  base.extend({ type: z.literal("setup"), setup: promptHead, cause: z.enum(["start", "model", "settings", "tools"]) }),

  base.extend({ type: z.literal("queued"), input: userInput }),
  base.extend({ type: z.literal("withdrawn"), queued: id }),
  base.extend({ type: z.literal("user"), input: userInput, queued: id.optional() }),
  /** One with a topic is live state, which holds until the next on that topic. */
  base.extend({
    type: z.literal("note"),
    text: z.string(),
    topic: z.string().optional(),
    digest: z.string().optional(),
  }),
  base.extend({ type: z.literal("assistant"), blocks: z.array(block), stop: stopReason }),
  base.extend({
    type: z.literal("result"),
    callId: z.string(),
    tool: z.string(),
    text: z.string(),
    isError: z.boolean(),
    /** The error is the user's choice, and no failure. */
    halted: z.enum(["denied", "cancelled"]).optional(),
    /** The whole output, where `text` is cut. */
    whole: blobHash.optional(),
    images: z.array(image).optional(),
    /** The version of a file that the model now knows. */
    seen: z.object({ path: z.string(), digest: z.string() }).optional(),
    changes: z.array(fileChange).optional(),
    todos: z.array(todo).optional(),
  }),

  base.extend({
    type: z.literal("request"),
    kind: requestKind,
    parent: id.optional(),
    provider: z.string(),
    model: z.string(),
    fingerprint,
    lineage,
    bytes: z.number(),
    /** How much of the parent's prompt this model's cache can give back. */
    reusableTokens: z.number(),
    idleMs: z.number().optional(),
    /** Absent when the request asks for no caching. */
    cache: z.object({ tier, lifetime }).optional(),
  }),
  base.extend({
    type: z.literal("response"),
    request: id,
    outcome: z.enum(["ok", "failed", "cancelled"]),
    ...bill,
    responseId: z.string().optional(),
    /** The vendor's own reason for a miss. */
    diagnosis: z.string().optional(),
    error: z.string().optional(),
  }),
  /** An optional field that the endpoint has rejected. */
  base.extend({ type: z.literal("dropped"), provider: z.string(), field: z.string() }),
  base.extend({ type: z.literal("delegated"), subagent: z.string(), model: z.string(), ...bill }),

  base.extend({
    type: z.literal("decision"),
    move: z.string(),
    reason: z.string(),
    numbers: z.record(z.string(), z.number()),
  }),
  base.extend({
    type: z.literal("summary"),
    /** The last record that it stands in for. */
    through: id,
    text: z.string(),
    native: replay.optional(),
    route: z.enum(["fork", "server", "standalone", "fresh"]),
    reason: z.string(),
    held: z.boolean(),
    requests: z.array(id),
    predicted: z.object({
      readTokens: z.number(),
      outputTokens: z.number(),
      forkUsd: z.number().optional(),
      standaloneUsd: z.number().optional(),
    }),
  }),
  base.extend({ type: z.literal("summaryFailed"), reason: z.string(), tokens: z.number() }),
  base.extend({
    type: z.literal("checkpoint"),
    summary: id,
    through: id,
    text: z.string(),
    native: replay.optional(),
    tokensBefore: z.number(),
    tokensAfter: z.number(),
  }),
  base.extend({ type: z.literal("prune"), results: z.array(id), images: z.array(id), tokensFreed: z.number() }),
  base.extend({ type: z.literal("undo"), checkpoint: id }),
  base.extend({ type: z.literal("rewind"), to: id }),

  base.extend({ type: z.literal("pin"), message: id, pinned: z.boolean() }),
  base.extend({ type: z.literal("mode"), mode }),
  base.extend({ type: z.literal("cap"), usd: z.number().nullable() }),
  base.extend({ type: z.literal("title"), title: z.string() }),
  base.extend({ type: z.literal("restored"), changes: z.array(fileChange) }),
  base.extend({ type: z.literal("notice"), level: z.enum(["info", "warning", "error"]), text: z.string() }),
]);

export type LogRecord = z.infer<typeof logRecord>;
export type RecordType = LogRecord["type"];
export type RecordOf<Type extends RecordType> = Extract<LogRecord, { type: Type }>;

/** A record before the log has given it an id and a time. */
export type Draft<Type extends RecordType = RecordType> = Type extends unknown
  ? Omit<RecordOf<Type>, "id" | "at">
  : never;
