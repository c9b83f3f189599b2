// What the screening view shows before a list is open.

import { groupBy, titleOf } from "../catalogue.js";
import { byId, h } from "../dom.js";
import { lower } from "../words.js";

const MOST_NAMES = 15;
const STEPS = [
  ["Open the list.", "One row for each patient, as your practice system or study exports it."],
  ["Check the columns.", "You see how each will be read, and can change it."],
  ["Work through the answers.", "Correct any bad cell, open a patient, or download them all."],
];

/** The place to drop a list, and the columns that these models need. */
export function instructions(models) {
  const needs = ([title, [model]]) => {
    const labels = model.inputs.filter((rule) => !rule.optional).map((rule) => lower(rule.label));
    const rest = labels.length > MOST_NAMES ? `, and ${labels.length - MOST_NAMES} more` : "";
    return h("tr", h("th", { scope: "row" }, title), h("td", labels.slice(0, MOST_NAMES).join(", "), rest));
  };
  const steps = STEPS.map(([title, text]) => h("li", h("b", title), ` ${text}`));
  return h(
    "div.instructions",
    h(
      "div.drop",
      h("h2", "Drop a list here"),
      h("p", "Excel, CSV, SPSS, Stata or SAS"),
      h("button.primary", { onclick: () => byId("open-list").click() }, "Choose a file…"),
      h("ol", steps),
    ),
    h(
      "section.card",
      { "aria-label": "Columns" },
      h("h2", models.length === 1 ? `Columns for ${models[0].title}` : "Columns that each model needs"),
      h("p.muted", "Their names need not match. A date of birth gives the age, and height and weight the BMI."),
      h("table.grid.stacked", h("tbody", [...groupBy(models, titleOf)].map(needs))),
    ),
  );
}
