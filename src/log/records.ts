// The log's record types. docs/storage.md describes the format; and when a change needs a new FORMAT.
import * as z from "zod";
import { fingerprint, lifetime, lineage, rates, requestKind, tier, usage } from "./billing.ts";
import { author, fileChange } from "./changes.ts";
import { blobHash, block, image, mode, replay, seen, stopReason, todo, userInput } from "./content.ts";
import { promptHead } from "./prompt-head.ts";

export const FORMAT = 2;

const id = z.int().nonnegative();
const base = z.object({ id, at: z.number() });
const bill = { usage: usage.optional(), rates: rates.optional(), usd: z.number().optional() };

/** What the user can do about a notice. */
const remedy = z.enum(["setKey", "chooseModel", "providers", "compact"]);
export type Remedy = z.infer<typeof remedy>;

/** A git worktree of Simmer's making, in `folder`. It is of the repository at `top`, where the workspace is `home`. */
const worktreeSite = z.object({ folder: z.string(), top: z.string(), home: z.string() });
export type WorktreeSite = z.infer<typeof worktreeSite>;

const leftFiles = z.array(z.object({ name: z.string(), why: z.string() }));

const logRecord = z.discriminatedUnion("type", [
  base.extend({
    type: z.literal("header"),
    format: z.number(),
    cacheKey: z.string(),
    /** In a branch or a forked subagent, records up to this id are those that another conversation paid for. */
    inheritedThrough: id.optional(),
  }),
  base.extend({
    type: z.literal("setup"),
    setup: promptHead,
    cause: z.enum(["start", "model", "settings", "retention", "tools"]),
  }),

  base.extend({ type: z.literal("queued"), input: userInput }),
  base.extend({ type: z.literal("withdrawn"), queued: id }),
  base.extend({
    type: z.literal("user"),
    input: userInput,
    queued: id.optional(),
    /** It joined a turn that was under way. */
    steers: z.boolean().optional(),
  }),
  /** One with a topic is live state, which holds until the next on that topic. */
  base.extend({
    type: z.literal("note"),
    text: z.string(),
    topic: z.string().optional(),
    digest: z.string().optional(),
    /** The pinned message that it brings back, with its images. */
    restates: id.optional(),
    /** The record of the job's end that it reports. */
    reports: id.optional(),
    /** The files that it says have changed since the model saw them. */
    outdates: z.array(z.string()).optional(),
    images: z.array(image).optional(),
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
    /** It was not run, because of what came of an earlier call. */
    skipped: z.boolean().optional(),
    /** The job that the command goes on as. */
    job: z.int().optional(),
    /** The whole output, where `text` is cut. */
    whole: blobHash.optional(),
    images: z.array(image).optional(),
    seen: seen.optional(),
    todos: z.array(todo).optional(),
  }),
  base.extend({
    type: z.literal("jobEnded"),
    job: z.int(),
    /** The call that started it. */
    callId: z.string(),
    command: z.string(),
    outcome: z.enum(["done", "failed", "stopped"]),
    /** Such as its exit code, in words. */
    ending: z.string(),
    lastLines: z.string(),
    whole: blobHash.optional(),
    /** A call was waiting for it, whose result tells the model. */
    isAwaited: z.boolean().optional(),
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
    /** The earlier requests whose prompts it keeps in the cache. Left out, that is its parent, at its own tier. */
    renews: z.array(z.object({ request: id, tier })).optional(),
    /** Where the system prompt and tools are kept at another tier than the rest. */
    headTier: tier.optional(),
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
  /** A subagent has started or ended. `name` is that of its log. */
  base.extend({
    type: z.literal("subagent"),
    callId: z.string(),
    name: z.string().regex(/^[\w-]+$/),
    number: z.int(),
    state: z.enum(["running", "done", "failed", "cancelled"]),
  }),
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
  base.extend({
    type: z.literal("summaryFailed"),
    reason: z.string(),
    tokens: z.number(),
    /** The user has been warned of an earlier one, and did not ask for this one. */
    quiet: z.boolean().optional(),
  }),
  base.extend({
    type: z.literal("checkpoint"),
    summary: id,
    through: id,
    text: z.string(),
    native: replay.optional(),
    images: z.array(image).optional(),
    tokensBefore: z.number(),
    tokensAfter: z.number(),
  }),
  base.extend({ type: z.literal("prune"), results: z.array(id), images: z.array(id), tokensFreed: z.number() }),
  base.extend({
    type: z.literal("undo"),
    checkpoint: id,
    /** Thinking from before the checkpoint is bound to the prefix that comes back, and stays. */
    keepsThinking: z.boolean().optional(),
  }),
  /** The conversation is again as it was just before record `to`. */
  base.extend({ type: z.literal("rewind"), to: id }),
  base.extend({ type: z.literal("imagesLost"), hashes: z.array(blobHash) }),

  base.extend({
    type: z.literal("changed"),
    by: author,
    changes: z.array(fileChange),
    /** The main agent's call that was running. */
    callId: z.string().optional(),
    /** The command or the MCP tool that was running. */
    during: z.string().optional(),
    /** A migration added it at the end, and it belongs at this record. */
    asOf: id.optional(),
  }),
  /** What a rewind did. Going back to record `from` undoes it. */
  base.extend({
    type: z.literal("rewound"),
    from: id,
    isUndo: z.boolean(),
    conversation: z.boolean(),
    /** How the first message that it took back begins. */
    message: z.string().optional(),
    restored: z.array(z.string()),
    deleted: z.array(z.string()),
    left: leftFiles,
  }),

  /** From here on it works in this worktree, or with none, in the user's own folder. */
  base.extend({
    type: z.literal("moved"),
    essential: z.literal(true),
    worktree: worktreeSite.optional(),
    /** Where the files that earlier records name have gone. Without `to`, they were discarded. */
    files: z.object({ from: z.string(), to: z.string().optional() }).optional(),
  }),
  /** What Apply did in the user's folder. `marked` are the files that got conflict markers. */
  base.extend({
    type: z.literal("applied"),
    changes: z.array(fileChange),
    marked: z.array(z.string()),
    /** What git ignores, and so stays in the worktree. */
    ignored: z.array(z.string()),
    left: leftFiles,
  }),
  /** Branches that each try the task in their own way. They and their parent all have this record. */
  base.extend({ type: z.literal("tried"), ways: z.array(z.object({ id: z.string(), instruction: z.string() })) }),

  base.extend({ type: z.literal("pin"), message: id, pinned: z.boolean() }),
  base.extend({ type: z.literal("mode"), mode }),
  base.extend({ type: z.literal("cap"), usd: z.number().nullable() }),
  base.extend({ type: z.literal("title"), title: z.string() }),
  base.extend({
    type: z.literal("notice"),
    level: z.enum(["info", "warning", "error"]),
    text: z.string(),
    remedy: remedy.optional(),
  }),
]);

export type LogRecord = z.infer<typeof logRecord>;
export type RecordType = LogRecord["type"];
export type RecordOf<Type extends RecordType> = Extract<LogRecord, { type: Type }>;

/** A record before the log has given it an id and a time. */
export type NewRecord<Type extends RecordType = RecordType> = Type extends unknown
  ? Omit<RecordOf<Type>, "id" | "at">
  : never;

const envelope = base.extend({
  type: z.string(),
  /** A reader that does not know the type would get the conversation wrong by skipping it. */
  essential: z.boolean().optional(),
});

/** What every record has, those of later releases too. */
export type Envelope = z.infer<typeof envelope>;

/** The value is kept as it was written, since the order of its keys is part of a request's fingerprint. */
export function envelopeIn(text: string): Envelope | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return envelope.safeParse(value).success ? (value as Envelope) : undefined;
  } catch {
    return undefined;
  }
}

export const RECORD_TYPES: ReadonlySet<string> = new Set(logRecord.options.map(({ shape }) => shape.type.value));

export const isRecord = (value: Envelope): value is LogRecord => logRecord.safeParse(value).success;
