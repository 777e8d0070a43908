// What a view may ask of the host. Everything is checked on arrival: a page shows text that a model wrote.
import * as z from "zod";
import { blobHash, mode } from "../log/content.ts";
import { draft } from "../log/draft.ts";
import { retention } from "../log/prompt-head.ts";

const id = z.int();
const subagent = z.string().regex(/^[\w-]+$/);

const answer = z.discriminatedUnion("allowed", [
  z.object({ allowed: z.literal(true), always: z.boolean().optional(), text: z.string().optional() }),
  z.object({ allowed: z.literal(false), reason: z.string().optional(), switchesToAuto: z.boolean().optional() }),
]);

export const intent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("command"), name: z.string() }),
  z.object({ type: z.literal("send"), draft }),
  z.object({ type: z.literal("draft"), change: draft.partial() }),
  z.object({ type: z.literal("focused") }),
  z.object({ type: z.literal("menu") }),
  z.object({ type: z.literal("subagentPage"), name: subagent, count: id }),
  z.object({ type: z.literal("reviewTurn"), from: id, to: id }),
  z.object({ type: z.literal("revert"), path: z.string(), since: id }),
  z.object({ type: z.literal("showConflict"), name: z.string() }),
  z.object({ type: z.literal("openWaysForm"), before: id.optional() }),
  z.object({ type: z.literal("closeWaysForm") }),
  z.object({ type: z.literal("startWays"), instructions: z.array(z.string()), mode }),
  z.object({ type: z.literal("compare"), record: id }),
  z.object({ type: z.literal("keepWay") }),
  z.object({ type: z.literal("keepFullContext"), isKept: z.boolean() }),
  z.object({ type: z.literal("suggest"), trigger: z.enum(["@", "/"]), query: z.string() }),
  z.object({ type: z.literal("drop"), uris: z.array(z.string()) }),
  z.object({ type: z.literal("takeBack"), queued: id }),
  z.object({ type: z.literal("answer"), question: z.string(), answer }),
  z.object({
    type: z.literal("answerRewind"),
    question: z.string(),
    choice: z.object({ conversation: z.boolean(), paths: z.array(z.string()) }).optional(),
  }),
  z.object({ type: z.literal("review"), question: z.string() }),
  z.object({ type: z.literal("mode"), mode }),
  z.object({ type: z.literal("pin"), message: id, pinned: z.boolean() }),
  z.object({ type: z.literal("rewind"), message: id }),
  z.object({ type: z.literal("resend"), message: id, text: z.string() }),
  z.object({ type: z.literal("carryOut"), mode }),
  z.object({ type: z.literal("stopJob"), job: id }),
  z.object({ type: z.literal("openJob"), job: id }),
  z.object({ type: z.literal("page"), start: id, end: id.optional() }),
  z.object({ type: z.literal("reveal"), record: id }),
  z.object({ type: z.literal("openFile"), path: z.string(), line: id.optional() }),
  z.object({ type: z.literal("openConversation"), id: z.string() }),
  z.object({ type: z.literal("showPeriod"), days: z.int().positive().optional(), timeZone: z.string() }),
  z.object({ type: z.literal("useRetention"), retention }),
  z.object({ type: z.literal("readClaudeCode") }),
  z.object({ type: z.literal("chartClaudeCode"), row: id }),
  z.object({ type: z.literal("openRecord"), record: id, subagent: subagent.optional() }),
  z.object({
    type: z.literal("showChange"),
    path: z.string(),
    before: blobHash.optional(),
    after: blobHash.optional(),
    /** Compare with the file as it is now, if there is one. */
    live: z.boolean(),
  }),
]);

export type Intent = z.infer<typeof intent>;

/** An intent names the conversation that it is about. Without one, it is about the one in focus. */
export const addressed = z.object({ intent, conversation: z.string().optional() });
