import { promptTokens } from "../log/billing.ts";
import type { LogRecord, RecordOf } from "../log/records.ts";
import { sum } from "../util/collections.ts";
import type { Ledger } from "./ledger.ts";
import { dollars, uncachedRate } from "./prices.ts";

export interface Receipt {
  checkpoint: number;
  route: RecordOf<"summary">["route"];
  /** Why it was not simply forked. */
  reason: string | undefined;
  tokensBefore: number;
  tokensAfter: number;
  predictedRead: number;
  actualRead: number;
  /** Every attempt, failed ones too. */
  summaryUsd: number | undefined;
  otherRouteUsd: number | undefined;
  /** Known once the next request has been answered. */
  rebuildUsd?: number;
  stepsToPayBack?: number;
  stepsSince: number;
  isUndone: boolean;
}

const isForked = ({ route }: RecordOf<"summary">): boolean => route === "fork" || route === "server";

/** A summary that was forked at once has no story to tell. */
export const detourOf = (summary: RecordOf<"summary">): string | undefined =>
  isForked(summary) ? undefined : summary.reason;

/** Undefined: one of the attempts has no price. */
export const summaryUsdOf = (attempts: readonly Pick<RecordOf<"response">, "rates" | "usd">[]): number | undefined =>
  attempts.every(({ rates }) => rates) ? sum(attempts, ({ usd }) => usd ?? 0) : undefined;

function receiptOf(
  checkpoint: RecordOf<"checkpoint">,
  summary: RecordOf<"summary">,
  ledger: Ledger,
  undoneAt = Infinity,
): Receipt {
  const { route, predicted } = summary;
  const { tokensBefore, tokensAfter } = checkpoint;
  const attempts = ledger.entries.filter(({ id, usage }) => usage && summary.requests.includes(id));
  const steps = ledger.entries.filter(
    ({ id, kind, usage }) => id > checkpoint.id && id < undoneAt && kind === "chat" && usage,
  );
  const summaryUsd = summaryUsdOf(attempts);
  const otherUsd = isForked(summary) ? predicted.standaloneUsd : predicted.forkUsd;
  // Either route would have written a summary of the same length, whatever length was predicted.
  const written = attempts.at(-1);
  const correctionUsd = dollars((written?.usage?.output ?? 0) - predicted.outputTokens, written?.rates?.output ?? 0);
  const receipt: Receipt = {
    checkpoint: checkpoint.id,
    route,
    reason: detourOf(summary),
    tokensBefore,
    tokensAfter,
    predictedRead: predicted.readTokens,
    actualRead: Math.max(0, ...attempts.map(({ usage }) => usage?.read ?? 0)),
    summaryUsd,
    otherRouteUsd: otherUsd && otherUsd + correctionUsd,
    stepsSince: steps.length,
    isUndone: undoneAt < Infinity,
  };
  const { id = -1, usage, rates, cause } = steps[0] ?? {};
  const request = ledger.requests.get(id);
  if (!request || !usage || !rates) return receipt;
  const writeRate = uncachedRate(rates, request.cache?.tier);
  const rebuildUsd = dollars(promptTokens(usage) - usage.read, writeRate);
  if (receipt.isUndone) return { ...receipt, rebuildUsd };
  const carryRate = request.cache ? rates.read : rates.plain;
  const savedPerStep = dollars(tokensBefore - tokensAfter, carryRate);
  // On a cold cache, the whole history would have been written again.
  const avoidedUsd = cause === "pause" ? dollars(tokensBefore, writeRate) : 0;
  const owedUsd = Math.max(0, (summaryUsd ?? 0) + rebuildUsd - avoidedUsd);
  return { ...receipt, rebuildUsd, stepsToPayBack: savedPerStep > 0 ? Math.ceil(owedUsd / savedPerStep) : undefined };
}

export function receiptsOf(records: readonly LogRecord[], ledger: Ledger): Receipt[] {
  const summaries = new Map(records.filter((record) => record.type === "summary").map((one) => [one.id, one]));
  const undone = new Map(records.filter((record) => record.type === "undo").map((one) => [one.checkpoint, one.id]));
  return records.flatMap((record) => {
    const summary = record.type === "checkpoint" && summaries.get(record.summary);
    return summary ? [receiptOf(record, summary, ledger, undone.get(record.id))] : [];
  });
}
