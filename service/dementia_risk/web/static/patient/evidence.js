// What is checked in two minutes: one model's contributions, calibration, limits and what-if.

import { bandBadge } from "../bands.js";
import { bullets, facts, h } from "../dom.js";
import { calibrationPlot, isBeyondCurve } from "../figures/calibration.js";
import { contributionBars } from "../figures/contributions.js";
import { reportLink } from "../report.js";
import * as words from "../words.js";
import { context, warningsOf } from "./headline.js";
import { originsOf } from "./record.js";
import { whatIf } from "./what-if.js";

export function evidenceCards(patient, { model, result }, isLeading) {
  const isRisk = words.isRisk(model);
  const number = isRisk ? words.percent(result.probability) : words.amount(model, result.estimate);
  return [
    h(
      "div.card",
      h(
        "div.card-head",
        h("h2", { id: "evidence-title" }, `Behind the number: ${model.title}`),
        h("p", h("b", number), isRisk && ` ${words.horizon(result)} `, bandBadge(model, result)),
      ),
      !isLeading && h("div.own-context", context(model, result), bullets("cautions", warningsOf(model, result))),
      h(
        "div.pair",
        h("div", h("h3", "What moves it"), contributionBars(model, result, originsOf(patient, result))),
        h("div", h("h3", "How far to trust it"), trust(model, result)),
      ),
    ),
    whatIf(patient, model, result),
    about(model),
  ];
}

function trust(model, result) {
  const { calibration: seen, interval } = result;
  if (interval) {
    const coverage = model.outcome.interval_coverage;
    const who = coverage ? `${words.inHundred(coverage)} people` : "most people";
    const range = `${words.figure(interval.low)} to ${words.amount(model, interval.high)}`;
    return h("p.observed", `For ${who} like this one, the outcome is expected to lie from `, h("b", range), ".");
  }
  if (!seen) {
    const why = "Nothing shows how often people given this risk went on to have the outcome.";
    return h("div.no-curve", h("p", h("b", "No calibration evidence."), ` ${why}`), h("p", result.validation));
  }
  const risk = isBeyondCurve(model.calibration, result.probability) ? "the nearest risk that was checked" : "this risk";
  return [
    h("p.observed", `Among people given ${risk}, the rate observed was `, h("b", words.inHundred(seen.observed)), `${words.bounds(seen)}.`),
    calibrationPlot(model.calibration, result),
  ];
}

function about(model) {
  const { bands, validation } = model;
  return h(
    "div.card.about",
    h("div.card-head", h("h2", "About this model"), reportLink(model)),
    facts([
      ["For", model.population.description],
      ["Validation", validation.summary],
      ...(bands ? [["Bands", `Raised from ${words.threshold(bands.raised)}, high from ${words.threshold(bands.high)}.`]] : []),
      ["Limits", bullets("limits", model.limits) || "None are stated."],
      ["Version", `${model.id} ${model.version}`],
    ]),
  );
}
