import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Entry } from "../../src/cache/ledger.ts";
import type { Unit } from "./labels.ts";
import { AXIS_WIDTH, totalOf } from "./layout.ts";

const HEIGHT = 24;

interface OverviewProps {
  entries: readonly Entry[];
  unit: Unit;
  width: number;
  start: number;
  count: number;
  onScroll: (start: number) => void;
}

/** The whole conversation in a strip, a column for each pixel. Dragging over it moves the chart's window. */
export function Overview({ entries, unit, width: whole, start, count, onScroll }: OverviewProps): JSX.Element {
  const width = whole - AXIS_WIDTH;
  const x = (index: number): number => (index / entries.length) * width;
  const shapes = useMemo(() => {
    const tops = new Map<number, number>();
    entries.forEach((entry, index) =>
      tops.set(Math.floor(x(index)), Math.max(tops.get(Math.floor(x(index))) ?? 0, totalOf(entry, unit))),
    );
    const most = Math.max(...tops.values()) || 1;
    const outline = [...tops].map(([left, top]) => `H${left}V${HEIGHT * (1 - top / most)}`).join("");
    const misses = entries.map(({ label }, index) => (label === "miss" ? `M${x(index)} 0V${HEIGHT}` : "")).join("");
    return (
      <>
        <path class="outline" d={`M0 ${HEIGHT}${outline}H${width}V${HEIGHT}Z`} />
        <path class="misses" d={misses} />
      </>
    );
  }, [entries, unit, width]);
  return (
    <div class="overview" style={{ marginLeft: `${AXIS_WIDTH}px` }}>
      <svg width={width} height={HEIGHT} aria-hidden="true">
        {shapes}
        <rect class="window" x={x(start)} width={Math.max(3, x(count) - 1)} y="0.5" height={HEIGHT - 1} />
      </svg>
      <input
        type="range"
        aria-label="Requests shown"
        aria-valuetext={`${start + 1} to ${start + count} of ${entries.length}`}
        max={entries.length}
        value={start + Math.floor(count / 2)}
        onInput={({ currentTarget }) => {
          onScroll(currentTarget.valueAsNumber - Math.floor(count / 2));
        }}
      />
    </div>
  );
}
