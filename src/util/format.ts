// How figures read, in logged reasons and in the views alike. No Node imports: the webview bundles this file.

export const DAY_MS = 86_400_000;

export function formatTokens(tokens: number): string {
  if (tokens < 1000) return String(Math.round(tokens));
  if (tokens < 999_500) return `${Number((tokens / 1000).toFixed(tokens < 10_000 ? 1 : 0))}k`;
  return `${Number((tokens / 1e6).toFixed(2))}M`;
}

export function formatUsd(usd: number | undefined): string {
  if (usd === undefined) return "unknown";
  const size = Math.abs(usd);
  if (size > 0 && size < 0.0005) return "<$0.001";
  return `${usd < 0 ? "−" : ""}$${size.toFixed(size > 0 && size < 0.0995 ? 3 : 2)}`;
}

export const formatPercent = (share: number): string => `${Math.floor(share * 100 + 1e-9)}%`;

export function formatDuration(ms: number): string {
  const minutes = ms / 60_000;
  if (minutes < 1) return `${Math.round(ms / 1000)} s`;
  if (minutes < 120) return `${Math.round(minutes)} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

export function formatLifetime(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  return minutes % 60 === 0 ? `${minutes / 60}-hour` : `${minutes}-minute`;
}

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;

/** The last item of a list that shows only its first `shown`. None where that is all of it. */
export const andMore = ({ length }: readonly unknown[], shown: number): string[] =>
  length > shown ? [`and ${length - shown} more`] : [];

const NAMED = 5;

export const someOf = (names: readonly string[]): string =>
  [names.slice(0, NAMED).join(", "), ...andMore(names, NAMED)].join(" ");

/** What is approved must read as it runs: no character may hide or reorder the others. */
export const visibly = (text: string): string =>
  text.replace(/[^\P{C}\n\t]/gu, (character) => `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase()}>`);
