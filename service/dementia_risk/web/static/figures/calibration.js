// The calibration curve with its band, and the patient's place on it.

import { h, svg } from "../dom.js";
import { bounds, figure, inHundred } from "../words.js";
import { scale, ticks } from "./axes.js";

const [WIDTH, HEIGHT] = [300, 216];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, WIDTH - 12, 20, HEIGHT - 38];

/** Whether nobody in the validation was given a risk as low or as high as this. */
export const isBeyondCurve = ({ stepped, predicted }, risk) =>
  !stepped && (risk < predicted[0] || risk > predicted.at(-1));

/** Draws a model's curve, with the patient on it if there is a `result`. */
export function calibrationPlot(curve, result = null) {
  const { predicted, observed, low, high, stepped } = curve;
  const marks = ticks(0, Math.max(...predicted, ...(high ?? observed), result?.probability ?? 0), 5);
  const [x, y] = [scale(marks, LEFT, RIGHT), scale(marks, BOTTOM, TOP)];
  const points = (rates) =>
    rates.flatMap((rate, at) => {
      const risks = stepped ? [at ? predicted[at] : 0, predicted[at + 1] ?? marks.at(-1)] : [predicted[at]];
      return risks.map((risk) => `${x(risk).toFixed(1)},${y(rate).toFixed(1)}`);
    });
  const description = result
    ? `Calibration curve. Predicted ${result.figure}, observed ${inHundred(result.calibration.observed)}${bounds(result.calibration)}.`
    : "Calibration curve: the rate observed at each predicted risk.";
  const key = (kind, text) => h(`span.key.${kind}`, text);
  return h(
    "figure.calibration",
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
      marks.map((mark) => [
        svg("path.grid", { d: `M${LEFT} ${y(mark)}H${RIGHT}` }),
        svg("text.end", { x: LEFT - 7, y: y(mark) + 4 }, figure(mark * 100)),
        svg("text", { x: x(mark), y: BOTTOM + 16 }, figure(mark * 100)),
      ]),
      svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 4 }, "Predicted, in 100"),
      svg("text", { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)` }, "Observed, in 100"),
      low &&
        high &&
        svg("polygon.interval", { points: [...points(low), ...points(high).reverse()].join(" ") }),
      svg("path.ideal", { d: `M${LEFT} ${BOTTOM}L${RIGHT} ${TOP}` }),
      svg("polyline.curve", { points: points(observed).join(" ") }),
      result &&
        marker(
          x(result.probability),
          !isBeyondCurve(curve, result.probability) && y(result.calibration.observed),
        ),
    ),
    h(
      "figcaption",
      key("curve", stepped ? "Observed in each score band" : "Observed"),
      low && key("interval", "95% band"),
      key("ideal", "Perfect"),
    ),
  );
}

/** Beyond the curve nothing was observed, so the patient has a line and no point. */
function marker(x, y) {
  return [
    svg("path.patient-line", { d: `M${x} ${BOTTOM}V${TOP - 4}` }),
    y !== false && svg("circle.patient-point", { cx: x, cy: y, r: 5 }),
    svg("text.patient-label", { x: Math.min(x, WIDTH - 36), y: TOP - 8 }, "This patient"),
  ];
}
