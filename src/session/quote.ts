// What the next request's input will cost. It asks the same policies that will shape that request.
import { cachedOf, inputUsd } from "../cache/forecast.ts";
import type { Preview } from "../compaction/compactor.ts";
import { checkGate } from "../compaction/gate.ts";
import { paceOf, tokensAfterSummary } from "../compaction/working-size.ts";
import type { NewRecord } from "../log/records.ts";
import { State } from "../log/state.ts";
import type { Agent } from "./agent.ts";
import type { Choice } from "./prompt-head.ts";

export interface Quote {
  sends: Preview["sends"];
  tokens: number;
  /** How many of them the cache holds. */
  cachedTokens: number;
  /** With the summary, where the request has to wait for one. Undefined: the model has no prices. */
  usd: number | undefined;
}

export interface QuoteFor {
  /** As if the user switched to it now. */
  choice?: Choice;
  keepsFullContext?: boolean;
  /** As if the conversation went back to before this message. */
  before?: number;
  /** The request is the next step of a turn that is under way. */
  isMidTurn: boolean;
}

export function quote(agent: Agent, { choice, before, keepsFullContext = false, isMidTurn }: QuoteFor): Quote {
  const { conversation, heads, compactor, sender, services } = agent;
  const setup = isMidTurn ? undefined : heads.expected(choice, sender.forecast());
  const supposed: NewRecord[] = [
    ...(before === undefined ? [] : [{ type: "rewind", to: before } as const]),
    ...(setup?.cause === "model" ? [setup] : []),
  ];
  const logged = supposed.map((record, index) => ({ id: conversation.nextId + index, at: Date.now(), ...record }));
  const state = logged.length > 0 ? new State([...conversation.records, ...logged]) : conversation.state;
  const projection = setup && setup.cause !== "model" ? state.projection.after(setup) : state.projection;
  const { sends, forecast } = compactor.preview(state, projection, keepsFullContext);
  if (sends !== "compacted") {
    const cachedTokens = cachedOf(forecast, !isMidTurn)?.tokens ?? 0;
    return { sends, tokens: forecast.tokens, cachedTokens, usd: inputUsd(forecast, !isMidTurn) };
  }
  const { failed, predicted } = checkGate(forecast, compactor.summaryModel(forecast));
  const tokens = Math.round(tokensAfterSummary(paceOf(forecast), services.settings()));
  const [summaryUsd, rebuildUsd] = [
    failed ? predicted.standaloneUsd : predicted.forkUsd,
    inputUsd({ ...forecast, tokens, prefixes: [] }, true),
  ];
  return { sends, tokens, cachedTokens: 0, usd: summaryUsd && rebuildUsd && summaryUsd + rebuildUsd };
}
