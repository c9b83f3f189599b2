// How a list's risks are spread, with the model's band thresholds.

import { h, svg } from "../dom.js";
import { count, figure, isRisk } from "../words.js";
import { scale, ticks } from "./axes.js";

const [WIDTH, HEIGHT] = [560, 190];
const [LEFT, RIGHT, TOP, BOTTOM] = [48, WIDTH - 14, 20, HEIGHT - 38];

export function distribution(model, numbers) {
  const thresholds = model.bands
    ? [
        ["Raised", model.bands.raised.risk],
        ["High", model.bands.high.risk],
      ]
    : [];
  const sorted = Float64Array.from(numbers).sort();
  const top = Math.max(sorted.at(-1), ...thresholds.map(([, risk]) => risk * 1.2));
  const marks = ticks(isRisk(model) ? 0 : sorted[0], top, 8);
  const edges = ticks(marks[0], marks.at(-1), 50);
  const counts = edges.slice(1).fill(0);
  let bin = 0;
  for (const number of sorted) {
    while (bin < counts.length - 1 && number >= edges[bin + 1]) bin++;
    counts[bin]++;
  }
  const levels = ticks(0, Math.max(3, ...counts), 3);
  const [x, y] = [scale(marks, LEFT, RIGHT), scale(levels, BOTTOM, TOP)];
  const shown = (number) => figure(isRisk(model) ? number * 100 : number);
  const axis = isRisk(model) ? "Predicted risk, in 100" : (model.outcome.unit ?? "Estimate");
  const description = `Histogram. ${axis}: from ${shown(sorted[0])} to ${shown(sorted.at(-1))}, median ${shown(sorted[sorted.length >> 1])}.`;
  const bar = (patients, at) =>
    patients > 0 &&
    svg("rect.bin", {
      x: x(edges[at]) + 0.5,
      width: x(edges[at + 1]) - x(edges[at]) - 1,
      // One patient among thousands still shows.
      y: Math.min(y(patients), BOTTOM - 1.5),
      height: Math.max(BOTTOM - y(patients), 1.5),
    });
  return h(
    "figure.distribution",
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
      levels.map((level) => [
        svg("path.grid", { d: `M${LEFT} ${y(level)}H${RIGHT}` }),
        svg("text.end", { x: LEFT - 7, y: y(level) + 4 }, count(level)),
      ]),
      marks.map((mark) => svg("text", { x: x(mark), y: BOTTOM + 16 }, shown(mark))),
      svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 4 }, axis),
      counts.map(bar),
      thresholds.map(([name, risk]) => [
        svg("path.ideal", { d: `M${x(risk)} ${BOTTOM}V${TOP - 5}` }),
        svg("text", { x: x(risk), y: TOP - 9 }, name),
      ]),
    ),
  );
}
