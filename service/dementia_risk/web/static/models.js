// The models view: for each question, its models side by side.

import { familyOf, groupBy, readsVisits, titleOf } from "./catalogue.js";
import { bullets, byId, facts, fill, h } from "./dom.js";
import { calibrationPlot } from "./figures/calibration.js";
import { reportLink } from "./report.js";
import * as words from "./words.js";

const MOST_NAMES = 30;
const METRICS = {
  auc: "AUC",
  calibration_slope: "Calibration slope",
  observed_expected: "Observed / expected",
  brier: "Brier score",
  r_squared: "R²",
  mean_absolute_error: "Mean absolute error",
  interval_coverage: "Interval coverage",
};

const ROWS = {
  "Who it is for": (model) => [
    words.provisos(model).map((text) => h("p.flag", text)),
    h("p", model.population.description),
    h("p.note.stacked-only", words.VALIDATION[model.validation.level]),
  ],
  "Before you choose it": (...family) => statedBy(family, "cautions"),
  Predicts: (...family) => family.map(prediction),
  Inputs: (model) => [
    readsVisits(model) && h("p", h("b", "Reads:"), " the coded visits in a chart."),
    inputs(model),
  ],
  Performance: performance,
  Evidence: ({ validation }) => [
    validation.summary,
    validation.events != null && ` ${words.count(validation.events)} had the outcome.`,
  ],
  Calibration: (model) =>
    model.calibration
      ? calibrationPlot(model.calibration)
      : h("p.muted", words.isRisk(model) ? "No calibration curve." : "Not a risk."),
  Bands: ({ bands }) =>
    bands ? [band("Raised", bands.raised), band("High", bands.high)] : h("p.muted", "None."),
  Limits: (...family) => statedBy(family, "limits"),
  Version: (model) => `${model.id} ${model.version}`,
  Source: (model) => [h("p.note", model.data.source), h("p", reportLink(model))],
};

const SHARED_BY_A_FAMILY = ["Who it is for", "Before you choose it", "Predicts", "Inputs", "Limits"];
const NOT_PRINTED = ["Evidence", "Calibration", "Source"];
// Related models state much the same, so paper gives each of these texts once.
const PRINTED_ONCE = { "Before you choose it": "cautions", Limits: "limits" };

/** Draws the models view. */
export function showModels(models) {
  const heading = ([model]) =>
    h("th", { scope: "col" }, titleOf(model), h("span.note", words.VALIDATION[model.validation.level]));
  const card = ([question, own]) =>
    h(
      "section.card.comparison",
      { "aria-label": question, tabindex: 0 },
      h("h2", question),
      h(
        "table",
        h("thead", h("tr", h("td"), own.map(heading))),
        h(
          "tbody",
          Object.entries(ROWS).map(([name, cell]) =>
            h(
              NOT_PRINTED.includes(name) ? "tr.not-printed" : "tr",
              h("th", { scope: "row" }, name),
              own.map((family) =>
                h(name in PRINTED_ONCE ? "td.not-printed" : "td", whose(family), cellOf(family, name, cell)),
              ),
              name in PRINTED_ONCE && statedOnce(own, PRINTED_ONCE[name]),
            ),
          ),
        ),
      ),
    );
  const families = [...groupBy(models, familyOf).values()];
  fill(byId("catalogue"), [...groupBy(families, ([model]) => model.question)].map(card));
}

/** Names a cell's model where the cells stand one under another, and have no column heading. */
const whose = ([model]) => h("p.whose.stacked-only", titleOf(model));

function cellOf(family, name, cell) {
  if (family.length === 1 || SHARED_BY_A_FAMILY.includes(name)) return cell(...family);
  return family.map((model) => h("div.horizon", h("p.note", model.question), cell(model)));
}

/** What any of a family's horizons states, each once. */
function statedBy(family, kind) {
  const texts = [...new Set(family.flatMap((model) => model[kind]))];
  return bullets("limits", texts) || h("p.muted", "None are stated.");
}

/** The same for several families: a cell for each set of them that have texts in common. */
function statedOnce(families, kind) {
  const states = (family, text) => family.some((model) => model[kind].includes(text));
  const namesFor = (text) => {
    const own = families.filter((family) => states(family, text));
    const isEvery = own.length > 1 && own.length === families.length;
    return isEvery ? "Each of these models" : own.map(([model]) => titleOf(model)).join("; ");
  };
  const texts = new Set(families.flat().flatMap((model) => model[kind]));
  return [...groupBy([...texts], namesFor)].map(([names, own]) =>
    h("td.paper-only", h("p.whose", names), h("p", own.join(" "))),
  );
}

function prediction({ outcome, population_risk: average }) {
  return h("p", `${outcome.description}.`, average != null && ` The average is ${words.inHundred(average)}.`);
}

function inputs(model) {
  const kind = (rule) =>
    !rule.optional ? "Needs:" : rule.role === "predictor" ? "Optional:" : "Also checks:";
  return [
    ...groupBy(
      model.inputs.toSorted((a, b) => a.optional - b.optional),
      kind,
    ),
  ].map(([name, rules]) => {
    const labels = rules.slice(0, MOST_NAMES).map((rule) => words.lower(rule.label));
    if (rules.length > MOST_NAMES) labels.push(`${words.count(rules.length - MOST_NAMES)} more`);
    return h("p", h("b", name), ` ${labels.join(", ")}.`);
  });
}

function performance({ validation: { metrics } }) {
  const pairs = Object.entries(METRICS)
    .filter(([name]) => name in metrics)
    .map(([name, label]) => {
      const [value, low, high] = ["value", "low", "high"].map((part) =>
        metrics[name][part]?.toFixed(name === "brier" ? 3 : 2),
      );
      return [label, [h("b", value), low && ` (${low} to ${high})`]];
    });
  return pairs.length ? facts(pairs) : h("p.muted", "No figures are available.");
}

function band(name, threshold) {
  const finds =
    threshold.sensitivity == null ? "" : ` Finds ${words.percent(threshold.sensitivity, 0)} of cases.`;
  return h("p", h("b", `${name} from ${words.threshold(threshold)}.`), ` ${threshold.reason}${finds}`);
}
