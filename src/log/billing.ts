// What the log keeps of each request, so that the ledger needs neither the prompt nor today's prices.
import * as z from "zod";

/** Disjoint token counts: the prompt is the sum of the first four. */
export const usage = z.object({
  plain: z.number(),
  read: z.number(),
  write: z.number(),
  longWrite: z.number(),
  output: z.number(),
  /** "total": the provider gave no cache figures. "estimate": it gave no figures at all. */
  detail: z.enum(["cache", "total", "estimate"]),
});
export type Usage = z.infer<typeof usage>;

export const PARTS = ["read", "longWrite", "write", "plain", "output"] as const;
export type Part = (typeof PARTS)[number];

const price = z.number().nonnegative();

/** Dollars per million tokens. */
export const rates = z.object({ plain: price, read: price, write: price, longWrite: price, output: price });
export type Rates = z.infer<typeof rates>;

const segment = z.object({ size: z.number(), hash: z.string() });

export const fingerprint = z.object({
  tools: segment,
  system: segment,
  messages: segment,
  settings: z.string(),
  maxOutput: z.number(),
});
export type Fingerprint = z.infer<typeof fingerprint>;

export const requestKind = z.enum(["chat", "fork", "server", "standalone", "keepAlive"]);
export type RequestKind = z.infer<typeof requestKind>;

export const rewrite = z.enum(["checkpoint", "undo", "prune", "eviction", "rewind", "model", "settings", "tools"]);
export type Rewrite = z.infer<typeof rewrite>;

/** How a request stands to its parent, as the guard found before sending it. */
export const lineage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("first") }),
  z.object({ type: z.literal("separate") }),
  z.object({ type: z.literal("extends") }),
  z.object({ type: z.literal("rewritten"), rewrite }),
  z.object({ type: z.literal("broken"), place: z.string() }),
]);
export type Lineage = z.infer<typeof lineage>;

export const tier = z.enum(["short", "long"]);
export type Tier = z.infer<typeof tier>;

/** `ms` is null for a cache that never expires; `assumed` marks a lifetime that no vendor states. */
export const lifetime = z.object({ ms: z.number().nullable(), assumed: z.boolean() });
export type Lifetime = z.infer<typeof lifetime>;

export const promptTokens = ({ plain, read, write, longWrite }: Usage): number => plain + read + write + longWrite;
