import type { Dialect } from "../presets.ts";
import type { Wire } from "./wire.ts";

/** Each SDK loads on first use, so that activation pays for none. */
export const FORMATS: Record<Dialect, () => Promise<Wire>> = {
  anthropic: () => import("./anthropic/exchange.ts"),
  openai: () => import("./responses/exchange.ts"),
  "openai-compatible": () => import("./chat/exchange.ts"),
  gemini: () => import("./gemini/exchange.ts"),
  vertex: () => import("./gemini/exchange.ts"),
};
