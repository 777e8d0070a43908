import type { JSX } from "preact";
import type { Entry } from "../../src/cache/ledger.ts";
import { formatTokens } from "../../src/util/format.ts";
import { amountOf, followsGap, hitRateOf, partsFor, type Unit } from "./labels.ts";
import { AXIS_WIDTH, LANES, type Layout } from "./layout.ts";
import { isMark, Marker } from "./marks.tsx";

const MIN_LABEL_WIDTH = 20;

interface Drawing {
  shown: readonly Entry[];
  unit: Unit;
  layout: Layout;
}

function Axes({ unit, layout: { y, rateY, width } }: Drawing): JSX.Element {
  const ticks: [number, string][] = [
    [rateY(1), "100%"],
    [rateY(0), "0%"],
    ...y
      .ticks(width > 600 ? 4 : 2)
      .map((tick): [number, string] => [
        y(tick),
        unit === "tokens" ? formatTokens(tick) : `$${Number(tick.toPrecision(3))}`,
      ]),
  ];
  return (
    <g class="axis">
      {ticks.map(([top, label]) => (
        <g key={top}>
          <line x1={AXIS_WIDTH} x2={width} y1={top} y2={top} />
          <text x={AXIS_WIDTH - 4} y={top + 3} text-anchor="end">
            {label}
          </text>
        </g>
      ))}
    </g>
  );
}

function Turns({ shown, layout: { x, height } }: Drawing): JSX.Element {
  const starts = shown.flatMap(({ turn }, place) => (turn === shown[place - 1]?.turn ? [] : [{ turn, place }]));
  return (
    <g class="axis">
      <text x={AXIS_WIDTH - 4} y={height - 4} text-anchor="end">
        Turn
      </text>
      {starts.map(({ turn, place }, index) => {
        const width = x(starts[index + 1]?.place ?? shown.length) - x(place);
        return (
          <g key={turn}>
            {turn % 2 === 0 && <rect class="band" x={x(place)} width={width} height={height} />}
            {width >= MIN_LABEL_WIDTH && (
              <text x={x(place) + width / 2} y={height - 4} text-anchor="middle">
                {turn}
              </text>
            )}
          </g>
        );
      })}
    </g>
  );
}

function Bar({
  entry,
  place,
  unit,
  layout: { x, y, step },
}: Omit<Drawing, "shown"> & { entry: Entry; place: number }): JSX.Element {
  const gap = Math.max(1, step * 0.2);
  let stacked = 0;
  return (
    <g class={`bar ${entry.label}`}>
      {partsFor(unit).map((part) => {
        const amount = amountOf(entry, part, unit);
        stacked += amount;
        return (
          amount > 0 && (
            <rect
              key={part}
              class={`fill-${part}`}
              x={x(place) + gap / 2}
              width={step - gap}
              y={y(stacked)}
              height={y(0) - y(amount)}
            />
          )
        );
      })}
      {followsGap(entry) && <line class="gap" x1={x(place)} x2={x(place)} y1={LANES.barsTop - 4} y2={y(0)} />}
      {isMark(entry.label) ? (
        <Marker mark={entry.label} x={x(place + 0.5)} y={LANES.markers} />
      ) : (
        followsGap(entry) && <Marker mark="idle" x={x(place)} y={LANES.markers} />
      )}
    </g>
  );
}

export function Chart(drawing: Drawing): JSX.Element {
  const { shown, layout, unit } = drawing;
  const points = shown.flatMap((entry, place) => {
    const rate = entry.kind === "chat" ? hitRateOf(entry) : undefined;
    return rate === undefined ? [] : [`${layout.x(place + 0.5)},${layout.rateY(rate)}`];
  });
  return (
    <g aria-hidden="true">
      <Turns {...drawing} />
      <Axes {...drawing} />
      {shown.map((entry, place) => (
        <Bar key={entry.id} entry={entry} place={place} unit={unit} layout={layout} />
      ))}
      <polyline class="rate" points={points.join(" ")} />
    </g>
  );
}
