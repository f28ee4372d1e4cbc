// Stacked steps: a count holds until the next point.

import { svg } from "./dom.js";
import { number } from "./widgets.js";

export const SERIES = ["open", "acked", "baselined"];
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [1100, 380, 64, 16, 14, 32];
const DAY = 86_400_000;

function ticksUpTo(most) {
  const rough = Math.max(most, 4) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((it) => it * power >= rough) * power;
  return Array.from({ length: Math.ceil(Math.max(most, 1) / step) + 1 }, (_, at) => at * step);
}

function timeLabel(time, span) {
  const clock = { hour: "2-digit", minute: "2-digit" };
  const day = { month: "short", day: "numeric" };
  const formats = [
    [600_000, { ...clock, second: "2-digit" }],
    [DAY / 2, clock],
    [5 * DAY, { ...day, ...clock }],
    [Infinity, { ...day, year: "numeric" }],
  ];
  return new Date(time).toLocaleString([], formats.find(([limit]) => span < limit)[1]);
}

/** `onPoint` is told which point the pointer or the arrow keys are on. */
export function plot(points, now, onPoint) {
  const times = points.map((point) => Date.parse(point.at));
  const known = Math.max(Date.parse(now) - times[0], 5000);
  const span = known * 1.03; // room for the last step
  const sum = (point, count) => SERIES.slice(0, count).reduce((all, it) => all + point[it], 0);
  const ticks = ticksUpTo(Math.max(...points.map((point) => sum(point, SERIES.length))));
  const x = (time) => LEFT + ((time - times[0]) / span) * (WIDTH - LEFT - RIGHT);
  const y = (count) => HEIGHT - BOTTOM - (count / ticks.at(-1)) * (HEIGHT - TOP - BOTTOM);
  const edge = (count) =>
    points.flatMap((point, at) =>
      [times[at], times[at + 1] ?? times[0] + span].map((t) => `${x(t)},${y(sum(point, count))}`),
    );

  const areas = SERIES.map((name, at) =>
    svg(`polygon.area.${name}`, { points: [...edge(at + 1), ...edge(at).reverse()].join(" ") }),
  );
  const outlines = SERIES.map((name, at) =>
    svg(`polyline.outline.${name}`, { points: edge(at + 1).join(" ") }),
  ).reverse();
  const grid = ticks.map((count) => [
    svg("line.grid", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(count), y2: y(count) }),
    svg("text", { x: LEFT - 10, y: y(count) + 4, "text-anchor": "end" }, number(count)),
  ]);
  const labels = [0, 1, 2, 3, 4].map((at) => {
    const time = times[0] + (known * at) / 4;
    const anchor = { 0: "start", 4: "end" }[at] ?? "middle";
    return svg("text", { x: x(time), y: HEIGHT - 8, "text-anchor": anchor }, timeLabel(time, span));
  });
  const cursor = svg("line.cursor", { y1: TOP, y2: HEIGHT - BOTTOM });
  let current;

  function point(at) {
    current = Math.min(Math.max(at, 0), points.length - 1);
    for (const name of ["x1", "x2"]) cursor.setAttribute(name, x(times[current]));
    onPoint(points[current]);
  }

  const node = svg(
    "svg.plot",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      tabindex: 0,
      "data-key": "plot",
      "aria-label": "Open, acked and baselined findings over time. Arrow keys step through it.",
      onpointerleave: () => point(Infinity),
      onpointermove({ clientX }) {
        const { left, width } = node.getBoundingClientRect();
        point(times.findLastIndex((time) => x(time) <= ((clientX - left) / width) * WIDTH));
      },
      onkeydown({ key }) {
        if (key === "ArrowLeft") point(current - 1);
        if (key === "ArrowRight") point(current + 1);
      },
    },
    grid,
    areas,
    outlines,
    labels,
    cursor,
  );
  point(Infinity);
  return node;
}
