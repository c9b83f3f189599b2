// A hundred people, with the expected number solid and the rest in outline.

import { h, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [17, 18];
const PERSON =
  "m0 4a3 3 0 1 1 6 0a3 3 0 1 1-6 0m-2.5 11v-1.5a4.5 4.5 0 0 1 4.5-4.5h2a4.5 4.5 0 0 1 4.5 4.5v1.5z";

/** Draws a result's risk in the colour of a band. */
export function iconArray({ probability, figure }, band) {
  const places = Array.from(
    { length: 100 },
    (_, at) => `M${(at % 10) * WIDTH + 5.5} ${Math.floor(at / 10) * HEIGHT + 1}${PERSON}`,
  );
  // The last person is filled in part: rounding could carry the picture into another band.
  const whole = Math.floor(probability * 100);
  const x = (whole % 10) * WIDTH + 3;
  const part = svg(
    "svg",
    { x, width: 11 * (probability * 100 - whole), overflow: "hidden" },
    svg("path.affected", { d: places[whole], transform: `translate(${-x})` }),
  );
  return h(
    `figure.icon-array.${band}`,
    svg(
      "svg",
      {
        viewBox: `0 0 ${10 * WIDTH} ${10 * HEIGHT}`,
        role: "img",
        "aria-label": `${figure} people are marked`,
      },
      svg("path.unaffected", { d: places.slice(whole).join("") }),
      svg("path.affected", { d: places.slice(0, whole).join("") }),
      part,
    ),
    h("figcaption", "Out of 100 people"),
  );
}
