// Dollars by day, stacked by model or by workspace.
import { useSignal } from "@preact/signals";
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import type { Grouping, Series, SpendingReport } from "../../src/presenter/spending-report.ts";
import { sum } from "../../src/util/collections.ts";
import { DAY_MS, formatUsd } from "../../src/util/format.ts";
import { useWidth } from "../shared/width.ts";
import { dayName, folderName } from "./names.ts";

const BOX = { left: 48, top: 8, bottom: 182, height: 200 };
const LABEL_WIDTH = 90;
const MAX_BAR_WIDTH = 60;

function nameOf({ name }: Series, grouping: Grouping, all: readonly Series[]): string {
  if (name === undefined) return "Others";
  const isUnique = all.filter((other) => folderName(other.name ?? "") === folderName(name)).length === 1;
  return grouping === "workspace" && isUnique ? folderName(name) : name;
}

export function Days({ report: { from, until, series: grouped } }: { report: SpendingReport }): JSX.Element {
  const [section, width] = useWidth();
  const grouping = useSignal<Grouping>("model");
  const pointed = useSignal<number | undefined>(undefined);
  const series = grouped[grouping.value];
  const days = [...new Set(series.flatMap(({ byDay }) => Object.keys(byDay).map(Number)))].sort(
    (one, other) => one - other,
  );
  const picked = days.find((day) => day === pointed.value);
  const totalOn = (day: number, parts: readonly Series[] = series): number =>
    sum(parts, ({ byDay }) => byDay[day] ?? 0);
  const placeOf = (day: number): number => (day - from) / DAY_MS;
  const count = placeOf(until) + 1;
  const step = (width.value - BOX.left) / count;
  const barWidth = Math.max(3, Math.min(MAX_BAR_WIDTH, step * 0.8));
  const middleOf = (place: number): number => BOX.left + (place + 0.5) * step;
  const y = scaleLinear([0, Math.max(...days.map((day) => totalOn(day))) || 1], [BOX.bottom, BOX.top]).nice(4);
  const every = Math.ceil(LABEL_WIDTH / step);
  const labelled = Array.from({ length: Math.ceil(count / every) }, (_, index) => count - 1 - index * every);
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (move) pointed.value = picked === undefined ? days.at(-1) : (days[days.indexOf(picked) + move] ?? picked);
  };

  return (
    <section ref={section} aria-label="By day">
      <div class="line heading">
        <h2 class="grow">By day</h2>
        {(["model", "workspace"] as const).map((one) => (
          <button
            key={one}
            class="quiet unit"
            aria-pressed={grouping.value === one}
            onClick={() => (grouping.value = one)}
          >
            {one === "model" ? "Models" : "Workspaces"}
          </button>
        ))}
      </div>
      <svg
        class="days"
        width={width}
        height={BOX.height}
        tabindex={0}
        role="img"
        aria-label="Dollars by day. Arrow keys choose a day."
        onKeyDown={onKeyDown}
        onPointerLeave={() => (pointed.value = undefined)}
        onBlur={() => (pointed.value = undefined)}
      >
        <g class="axis">
          {y.ticks(4).map((tick) => (
            <g key={tick}>
              <line x1={BOX.left} x2={width} y1={y(tick)} y2={y(tick)} />
              <text x={BOX.left - 4} y={y(tick) + 3} text-anchor="end">
                {Number.isInteger(tick) ? `$${tick}` : formatUsd(tick)}
              </text>
            </g>
          ))}
          {labelled.map((place) => (
            <text key={place} x={Math.min(middleOf(place), width.value - 18)} y={BOX.height - 4} text-anchor="middle">
              {dayName(from + place * DAY_MS, "UTC")}
            </text>
          ))}
        </g>
        {days.map((day) => (
          <g key={day} class="day" onPointerEnter={() => (pointed.value = day)}>
            <rect
              class={day === picked ? "cursor" : "reach"}
              x={middleOf(placeOf(day)) - step / 2}
              width={step}
              y="0.5"
              height={BOX.bottom}
            />
            {series.map(({ byDay }, index) => (
              <rect
                key={index}
                class={`series-${index}`}
                x={middleOf(placeOf(day)) - barWidth / 2}
                width={barWidth}
                y={y(totalOn(day, series.slice(0, index + 1)))}
                height={y(0) - y(byDay[day] ?? 0)}
              />
            ))}
          </g>
        ))}
      </svg>
      <ul class="legend" aria-live="polite">
        <li>
          <strong>
            {picked === undefined ? "Whole period" : `${dayName(picked, "UTC")}: ${formatUsd(totalOn(picked))}`}
          </strong>
        </li>
        {series.map((one, index) => (
          <li key={index} class={picked === undefined || one.byDay[picked] ? "line" : "line absent"} title={one.name}>
            <svg class="key" width="12" height="12" aria-hidden="true">
              <rect class={`series-${index}`} width="12" height="12" rx="2" />
            </svg>
            <span class="clip">{nameOf(one, grouping.value, series)}</span>
            <span class="number muted">{formatUsd(picked === undefined ? one.usd : (one.byDay[picked] ?? 0))}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
