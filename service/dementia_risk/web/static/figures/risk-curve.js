// The chance of dementia, and of dying without it, year by year.

import { h, svg } from "../dom.js";
import { figure, inHundred, plural } from "../words.js";
import { scale, ticks } from "./axes.js";

const [WIDTH, HEIGHT] = [360, 214];
const [LEFT, RIGHT, TOP, BOTTOM] = [32, WIDTH - 12, 26, HEIGHT - 38];

/** Draws a result's `curve`, and marks the figure at the result's own horizon. */
export function riskCurve(result) {
  const { curve, horizon_years: horizon } = result;
  const last = curve.at(-1);
  // Death is exactly 0 only in a model whose cohort recorded none.
  const hasDeaths = last.death > 0;
  const years = ticks(0, last.years, 5);
  const levels = ticks(0, Math.max(last.probability, last.death ?? 0), 5);
  const [x, y] = [scale(years, LEFT, RIGHT), scale(levels, BOTTOM, TOP)];
  const line = (name) =>
    `${LEFT},${BOTTOM} ${curve.map((point) => `${x(point.years)},${y(point[name])}`).join(" ")}`;
  const atHorizon = `${result.figure} within ${plural(horizon, "year")}`;
  const deaths = hasDeaths
    ? ` Death without dementia reaches ${inHundred(last.death)} by year ${last.years}.`
    : "";
  return h(
    "figure.risk-curve",
    svg(
      "svg",
      {
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        role: "img",
        "aria-label": `Risk year by year. Dementia reaches ${atHorizon}.${deaths}`,
      },
      svg("text.start", { x: 0, y: 12 }, "People in 100"),
      levels.map((level) => [
        svg("path.grid", { d: `M${LEFT} ${y(level)}H${RIGHT}` }),
        svg("text.end", { x: LEFT - 7, y: y(level) + 4 }, figure(level * 100)),
      ]),
      years.map((year) => svg("text", { x: x(year), y: BOTTOM + 17 }, String(year))),
      svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 4 }, "Years from now"),
      svg("polygon", { points: `${line("probability")} ${x(last.years)},${BOTTOM}` }),
      hasDeaths && svg("polyline.death", { points: line("death") }),
      svg("polyline.dementia", { points: line("probability") }),
      svg("circle.horizon", { cx: x(horizon), cy: y(result.probability), r: 5 }),
    ),
    h(
      "figcaption",
      h("span.key.curve", "Dementia"),
      hasDeaths && h("span.key.death", "Death without dementia"),
    ),
  );
}
