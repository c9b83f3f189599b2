// What is checked in two minutes: one model's risk over the years, what drives it and how far to trust it.

import { bandBadge } from "../bands.js";
import { bullets, facts, h } from "../dom.js";
import { calibrationPlot, isBeyondCurve } from "../figures/calibration.js";
import { contributionBars } from "../figures/contributions.js";
import { riskCurve } from "../figures/risk-curve.js";
import { reportLink } from "../report.js";
import * as words from "../words.js";
import { averageOf, otherHorizon, takenAsNo } from "./estimates.js";
import { fold } from "./fold.js";
import { originsOf } from "./record.js";
import { isCaution } from "./summary.js";
import { whatIf } from "./what-if.js";

const TESTED = {
  internal: "It has been tested only in the study that it was built from.",
  external: "It has been tested in people other than those that it was built from.",
  published: "It rests on published figures, and has not been tested on your patients.",
};

/** The cards for one `{model, result, siblings}`. */
export function evidenceCards(patient, pair) {
  const { model, result } = pair;
  const drivers = contributionBars(model, result, originsOf(patient, result));
  return [
    h(
      "div.panels",
      result.curve?.length > 1 && overTheYears(pair),
      h("div.card.drivers", h("h2", `What drives the ${words.isRisk(model) ? "risk" : "estimate"}`), drivers),
    ),
    h(
      "div.card.trust",
      h("h2", "How far to trust it"),
      observed(model, result),
      cautions(pair),
      about(model, result),
    ),
    whatIf(patient, model, result),
  ];
}

/** Heads the evidence of a model that does not lead. `back` is a button to the one that does, if any. */
export function chosenModel(pair, back) {
  const { model, result } = pair;
  const findings = words.textsOf(result.findings.filter((found) => !isCaution(found)));
  return h(
    "div.card.chosen",
    h(
      "div.card-head",
      h("div", h("h2", model.title), h("p", h("b", words.provisos(model).join(" ")))),
      h(
        "p",
        h("b", words.figureOf(model, result)),
        words.isRisk(model) && ` ${words.horizon(result)} `,
        bandBadge(model, result),
      ),
    ),
    averageOf(result),
    bullets("found", [...findings, ...takenAsNo(pair)]),
    back,
  );
}

/** Paper leaves the evidence out, but never the cautions of the model that leads. */
export const printedCautions = (lead) =>
  h("div.card.printed", h("h2", "How far to trust it"), cautions(lead));

function cautions({ model, result }) {
  return bullets("found", [
    TESTED[model.validation.level],
    ...words.textsOf(result.findings.filter(isCaution)),
  ]);
}

function overTheYears({ result, siblings }) {
  const death = result.curve.find(({ years }) => years === result.horizon_years)?.death;
  return h(
    "div.card.years",
    h("h2", "Over the years"),
    riskCurve(result),
    h(
      "div",
      siblings.map((pair) => h("p.context", otherHorizon(pair))),
      death > 0 &&
        h(
          "p.context",
          `Death without dementia ${words.horizon(result)}: `,
          h("b", words.inHundred(death)),
          ".",
        ),
    ),
  );
}

function observed(model, result) {
  const seen = result.calibration;
  if (result.interval) {
    const range = h("b", words.interval(model, result));
    return h("p.observed", "The outcome of people like this one is expected within the ", range, ".");
  }
  if (!seen)
    return h(
      "p.observed",
      "Nothing here shows how often people given this figure went on to have the outcome.",
    );
  const risk = isBeyondCurve(model.calibration, result.probability)
    ? "the nearest risk that was checked"
    : "this risk";
  return h(
    "p.observed",
    `Among people given ${risk}, the outcome happened to `,
    h("b", words.inHundred(seen.observed)),
    `${words.bounds(seen)}.`,
  );
}

function about(model, result) {
  const { bands } = model;
  const rows = [
    ["For", model.population.description],
    ["Validation", model.validation.summary],
    bands && [
      "Bands",
      `Raised from ${words.threshold(bands.raised)}, high from ${words.threshold(bands.high)}.`,
    ],
    ["Limits", bullets("limits", model.limits) || "None are stated."],
    ["Version", `${model.id} ${model.version}`],
    ["Report", reportLink(model)],
  ];
  const plot = result.calibration && calibrationPlot(model.calibration, result);
  return fold("about", "The evidence in detail", h("div.detail", facts(rows.filter(Boolean)), plot));
}
