// All conversations' spending in one period, added up for the Spending view.
import { oddsFrom } from "../cache/return-odds.ts";
import type { MissCause } from "../cache/verdict.ts";
import type { Retention } from "../log/prompt-head.ts";
import type { Services } from "../session/host.ts";
import { HEADLESS_STORE } from "../session/sessions.ts";
import { pausesIn, type Filed, type Gathered } from "../spending/accounts.ts";
import { billsByRetention, COMPARED_RETENTIONS, type RetentionBills } from "../spending/replay.ts";
import { listAt, memoised, sum } from "../util/collections.ts";
import { DAY_MS } from "../util/format.ts";

/** The chart tells this many models or workspaces apart, and adds up the rest. */
const SERIES = 5;
const DEAREST = 10;
/** A smaller share of the bill may well be the replay's error. */
const SAVING_WORTH_OFFERING = 0.05;

export type Grouping = "model" | "workspace";

export interface Series {
  /** Undefined: all the others. */
  name: string | undefined;
  usd: number;
  /** By date, as its midnight in UTC. */
  byDay: Record<number, number>;
}

export interface Spender extends Pick<Filed, "id" | "title" | "workspace"> {
  usd: number;
  lastDay: number;
  isPriced: boolean;
  isHeadless: boolean;
  /** It is this window's to open. */
  canOpen: boolean;
}

export interface RetentionAdvice {
  inUse: Retention;
  /** What the replayed steps really cost. */
  spentUsd: number;
  bills: RetentionBills;
  offer: { retention: Retention; savedUsd: number } | undefined;
}

export interface SpendingReport {
  /** Undefined: all time. */
  days: number | undefined;
  /** Its first and last date. */
  from: number;
  until: number;
  usd: number;
  conversations: number;
  requests: number;
  unpriced: number;
  series: Record<Grouping, Series[]>;
  dearest: Spender[];
  misses: { cause: MissCause; count: number; usd: number }[];
  retention: RetentionAdvice | undefined;
  /** Logs that are still being read. */
  behind: number;
  damaged: number;
}

export type Pricing = Pick<Services, "models" | "settings">;

export interface Scope {
  days: number | undefined;
  /** The viewer's, which a remote host need not share. */
  timeZone?: string;
  now: number;
  ownStore: string;
}

/** Gives the date that a time has in a zone, as that date's midnight in UTC. */
function calendarOf(timeZone: string | undefined): (at: number) => number {
  const dates = new Intl.DateTimeFormat("en-US", { timeZone, year: "numeric", month: "short", day: "numeric" });
  return memoised((at: number) => Date.parse(`${dates.format(at)} UTC`));
}

function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): [Key, Item[]][] {
  const groups = new Map<Key, Item[]>();
  for (const item of items) listAt(groups, keyOf(item)).push(item);
  return [...groups];
}

const usdOf = (items: readonly { usd: number }[]): number => sum(items, ({ usd }) => usd);
const dearestFirst = (one: { usd: number }, other: { usd: number }): number => other.usd - one.usd;

type Sum = Record<Grouping, string> & { day: number; usd: number };

function seriesOf(sums: readonly Sum[], grouping: Grouping): Series[] {
  const toSeries = (name: string | undefined, own: Sum[]): Series => ({
    name,
    usd: usdOf(own),
    byDay: Object.fromEntries(groupBy(own, ({ day }) => day).map(([day, ofDay]) => [day, usdOf(ofDay)])),
  });
  const groups = groupBy(sums, (one) => one[grouping]).sort(([, one], [, other]) => usdOf(other) - usdOf(one));
  const rest = groups.length > SERIES + 1 ? groups.splice(SERIES).flatMap(([, own]) => own) : [];
  return [...groups.map(([name, own]) => toSeries(name, own)), ...(rest.length > 0 ? [toSeries(undefined, rest)] : [])];
}

function adviceOn(accounts: readonly Filed[], { models, settings }: Pricing, now: number): RetentionAdvice | undefined {
  const runs = accounts.flatMap((one) => one.runs);
  const [spentUsd, inUse] = [usdOf(runs), settings()["cache.retention"]];
  if (spentUsd === 0) return undefined;
  const bills = billsByRetention(runs, {
    models,
    settings: settings(),
    stillAway: oddsFrom(pausesIn(accounts, now)),
    now,
  });
  const retention = COMPARED_RETENTIONS.reduce((best, next) => (bills[next] < bills[best] ? next : best));
  const presentUsd = inUse === "off" ? spentUsd : bills[inUse];
  const isWorthIt = bills[retention] < presentUsd * (1 - SAVING_WORTH_OFFERING);
  return {
    inUse,
    spentUsd,
    bills,
    offer: isWorthIt ? { retention, savedUsd: presentUsd - bills[retention] } : undefined,
  };
}

export function spendingReport(
  { accounts: all, behind, damaged }: Gathered,
  pricing: Pricing,
  scope: Scope,
): SpendingReport {
  const { days, timeZone, now, ownStore } = scope;
  const dayOf = calendarOf(timeZone);
  const firstDay = dayOf(now) - ((days ?? 1) - 1) * DAY_MS;
  // No zone is more than a day from UTC, so older times need no date.
  const isWithin = ({ at }: { at: number }): boolean =>
    days === undefined || (at > firstDay - DAY_MS && dayOf(at) >= firstDay);
  const accounts = all
    .map((one) => ({ ...one, spent: one.spent.filter(isWithin) }))
    .filter(({ spent }) => spent.length > 0);
  const sums = accounts.flatMap(({ workspace, spent }) =>
    spent.map(({ at, model, usd, requests, unpriced }) => ({
      model,
      usd,
      requests,
      unpriced,
      workspace,
      day: dayOf(at),
    })),
  );
  const spenders = accounts.map(({ id, store, title, workspace, spent }): Spender => ({
    id,
    title,
    workspace,
    usd: usdOf(spent),
    lastDay: dayOf(spent.at(-1)?.at ?? 0),
    isPriced: spent.some(({ requests, unpriced }) => unpriced < requests),
    isHeadless: store === HEADLESS_STORE,
    canOpen: title !== undefined && store === ownStore,
  }));
  const misses = groupBy(
    accounts.flatMap((one) => one.misses.filter(isWithin)),
    ({ cause }) => cause,
  );
  return {
    days,
    from: sums.reduce((first, { day }) => Math.min(first, day), firstDay),
    until: sums.reduce((last, { day }) => Math.max(last, day), dayOf(now)),
    usd: usdOf(sums),
    conversations: accounts.length,
    requests: sum(sums, ({ requests }) => requests),
    unpriced: sum(sums, ({ unpriced }) => unpriced),
    series: { model: seriesOf(sums, "model"), workspace: seriesOf(sums, "workspace") },
    dearest: spenders.sort(dearestFirst).slice(0, DEAREST),
    misses: misses.map(([cause, own]) => ({ cause, count: own.length, usd: usdOf(own) })).sort(dearestFirst),
    retention: adviceOn(accounts, pricing, now),
    behind,
    damaged,
  };
}
