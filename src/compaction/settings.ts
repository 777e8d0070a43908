import * as z from "zod";

const tokens = z.int().positive();

export const compactionSettings = z.object({
  "compaction.trigger": z.enum(["auto", "size", "limit", "off"]).default("auto"),
  "compaction.size": tokens.default(150_000),
  "compaction.warmWorkingSize": tokens.default(100_000),
  "compaction.coldWorkingSize": tokens.default(40_000),
  "compaction.tail": z.int().nonnegative().default(1500),
  "compaction.whenIdle": z.boolean().default(true),
  "compaction.summaryModel": z.string().default(""),
  "pruning.toolOutput": z.boolean().default(true),
  "pruning.toolOutputBudget": tokens.default(150_000),
  "pruning.images": z.boolean().default(true),
  "pruning.imageBudget": tokens.default(100),
});

export type CompactionSettings = z.infer<typeof compactionSettings>;
