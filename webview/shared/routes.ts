import type { RecordOf } from "../../src/log/records.ts";

export const ROUTE_NAMES: Record<RecordOf<"summary">["route"], string> = {
  fork: "Forked from the cache",
  server: "Written by the provider",
  standalone: "Standalone summary",
  fresh: "Fresh window",
};
