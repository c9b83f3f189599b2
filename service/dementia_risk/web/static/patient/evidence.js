// What is checked in two minutes: one model's contributions, calibration, limits and what-if.

import { bandBadge } from "../bands.js";
import { bullets, facts, h } from "../dom.js";
import { calibrationPlot, isBeyondCurve } from "../figures/calibration.js";
import { contributionBars } from "../figures/contributions.js";
import { reportLink } from "../report.js";
import * as words from "../words.js";
import { context, findingList } from "./estimates.js";
import { originsOf } from "./record.js";
import { whatIf } from "./what-if.js";

export function evidenceCards(patient, { model, result }, isLeading) {
  const isRisk = words.isRisk(model);
  const provisos = h("b", words.provisos(model).join(" "));
  return [
    h(
      "div.card",
      h(
        "div.card-head",
        h("div", h("h2", "Behind the number"), h("p.muted", model.title, " ", provisos)),
        h(
          "p",
          h("b", words.figureOf(model, result)),
          isRisk && ` ${words.horizon(result)} `,
          bandBadge(model, result),
        ),
      ),
      !isLeading && h("div.own-context", context(result), findingList(result.findings, { model, result })),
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
  const seen = result.calibration;
  if (result.interval) {
    const range = h("b", words.interval(model, result));
    return h("p.observed", "The outcome of people like this one is expected within the ", range, ".");
  }
  if (!seen) {
    const why = "Nothing shows how often people given this risk went on to have the outcome.";
    return h(
      "div.no-curve",
      h("p", h("b", "No calibration evidence."), ` ${why}`),
      h("p", result.validation),
    );
  }
  const risk = isBeyondCurve(model.calibration, result.probability)
    ? "the nearest risk that was checked"
    : "this risk";
  return [
    h(
      "p.observed",
      `Among people given ${risk}, the rate observed was `,
      h("b", words.inHundred(seen.observed)),
      seen.low === null ? "." : [" ", h("span", `${words.bounds(seen).trim()}.`)],
    ),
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
      ...(bands
        ? [
            [
              "Bands",
              `Raised from ${words.threshold(bands.raised)}, high from ${words.threshold(bands.high)}.`,
            ],
          ]
        : []),
      ["Limits", bullets("limits", model.limits) || "None are stated."],
      ["Version", `${model.id} ${model.version}`],
    ]),
  );
}
