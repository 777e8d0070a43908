import { scaleLinear } from "d3-scale";

const [WIDTH, LEFT, RIGHT] = [760, 48, 16];
const PANEL = { height: 92, top: 26, bottom: 84 };
const FOOTER = 40;

interface Series {
  title: string;
  /** From 0 to 1, one for each request. */
  shares: readonly number[];
}

/** An SVG with a panel for each series, over a common axis of requests. */
export function plot(series: readonly Series[]): string {
  const x = scaleLinear([1, Math.max(...series.map(({ shares }) => shares.length))], [LEFT, WIDTH - RIGHT]);
  const y = scaleLinear([0, 1], [PANEL.bottom, PANEL.top]);
  const grid = [0, 1].map(
    (share) =>
      `<path d="M${LEFT} ${y(share)}H${WIDTH - RIGHT}" stroke="#d0d7de"/>` +
      `<text x="${LEFT - 6}" y="${y(share) + 4}" text-anchor="end">${100 * share}%</text>`,
  );
  const panels = series.map(({ title, shares }, place) => {
    const points = shares.map((share, index) => `${x(index + 1).toFixed(1)},${y(share).toFixed(1)}`);
    return `<g transform="translate(0 ${place * PANEL.height})">${grid.join("")}
<text x="${LEFT}" y="19" font-weight="bold">${title}</text>
<polyline points="${points.join(" ")}" fill="none" stroke="#0969da" stroke-width="1.3"/></g>`;
  });
  const end = series.length * PANEL.height;
  const ticks = x.ticks(8).map((tick) => `<text x="${x(tick).toFixed(1)}" y="${end + 10}">${tick}</text>`);
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${end + FOOTER}" width="${WIDTH}" font-family="sans-serif" font-size="12" fill="#24292f">
<rect width="100%" height="100%" fill="white"/>
${panels.join("\n")}
<g text-anchor="middle">${ticks.join("")}<text x="${WIDTH / 2}" y="${end + 30}">Hit rate by request (simulated)</text></g>
</svg>
`;
}
