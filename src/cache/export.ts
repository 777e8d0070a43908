import { stringify } from "csv-stringify/sync";
import type { Entry } from "./ledger.ts";

/** Finer than any price per token, and free of floating-point noise. */
const USD_DECIMALS = 10;

type Cell = string | number | undefined;

const rowOf = ({ usage, ...entry }: Entry): Record<string, Cell> => ({
  request: entry.id,
  time: new Date(entry.at).toISOString(),
  turn: entry.turn,
  kind: entry.kind,
  label: entry.label,
  model: entry.model,
  read: usage?.read,
  longWrite: usage?.longWrite,
  shortWrite: usage?.write,
  plain: usage?.plain,
  output: usage?.output,
  reported: usage?.detail,
  recomputed: entry.recomputed,
  usd: entry.usd && Number(entry.usd.toFixed(USD_DECIMALS)),
  explanation: entry.sentence,
});

export const LEDGER_FORMATS = {
  // Model names and error texts come from outside, and a spreadsheet would run one that starts with "=".
  csv: (entries: readonly Entry[]): string => stringify(entries.map(rowOf), { header: true, escape_formulas: true }),
  json: (entries: readonly Entry[]): string => `${JSON.stringify(entries.map(rowOf), null, 2)}\n`,
};
