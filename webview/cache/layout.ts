import { scaleLinear, type ScaleLinear } from "d3-scale";
import type { Entry } from "../../src/cache/ledger.ts";
import { amountOf, partsFor, type Unit } from "./labels.ts";

export const AXIS_WIDTH = 38;
const MIN_STEP = 7;
const MAX_STEP = 44;

/** From the top: the hit rate, the markers, the bars, and the turns' numbers. */
export const LANES = { rateTop: 6, rateBottom: 34, markers: 47, barsTop: 60, footer: 18 };

export interface Layout {
  width: number;
  height: number;
  /** The horizontal room of one request. */
  step: number;
  /** The left edge of a request's room, by its place in the window. */
  x: (place: number) => number;
  y: ScaleLinear<number, number>;
  rateY: (rate: number) => number;
}

/** Past this many requests the chart shows a window of them, so that every bar stays readable. */
export const capacityFor = (width: number): number => Math.max(1, Math.floor((width - AXIS_WIDTH) / MIN_STEP));

export const totalOf = (entry: Entry, unit: Unit): number =>
  partsFor(unit).reduce((sum, part) => sum + amountOf(entry, part, unit), 0);

export function layoutOf(shown: readonly Entry[], unit: Unit, width: number): Layout {
  const height = width > 600 ? 270 : 170;
  const step = Math.min(MAX_STEP, (width - AXIS_WIDTH) / Math.max(1, shown.length));
  const most = Math.max(...shown.map((entry) => totalOf(entry, unit))) || 1;
  return {
    width,
    height,
    step,
    x: (place) => AXIS_WIDTH + place * step,
    y: scaleLinear([0, most], [height - LANES.footer, LANES.barsTop]).nice(4),
    rateY: scaleLinear([0, 1], [LANES.rateBottom, LANES.rateTop]),
  };
}
