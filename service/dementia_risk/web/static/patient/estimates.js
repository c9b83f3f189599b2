// The models' answers as rows, and what is said beside a number.

import { bandBadge } from "../bands.js";
import { groupBy, predictorsOf, titleOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import * as words from "../words.js";

/** A card of `{model, result}` pairs, by question. `choose` shows a model's evidence. */
export function otherEstimates(scored, choose) {
  const section = ([question, own]) => {
    // Paper cannot be asked for a model's evidence, so there each number brings its cautions.
    const cautions = new Set(own.flatMap(({ result }) => words.textsOf(result.findings)));
    return h("div", h("h3", question), modelRows(own, choose), h("p.note.printed", [...cautions].join(" ")));
  };
  const questions = [...groupBy(scored, ({ model }) => model.question)];
  return scored.length > 0 && h("div.card.others", h("h2", "Other estimates"), questions.map(section));
}

/** With `showIgnored`, each row names the inputs that only the other rows' models weigh. */
export function modelRows(scored, choose, showIgnored = false) {
  const weighed = new Map(
    scored.flatMap(({ model }) => predictorsOf(model)).map((rule) => [rule.name, rule.label]),
  );
  const row = ({ model, result, siblings }) => {
    const own = new Set(predictorsOf(model).map((rule) => rule.name));
    const ignored = [...weighed].filter(([name]) => !own.has(name)).map(([, label]) => words.lower(label));
    const notes = [...siblings.map(otherHorizon), ...words.provisos(model)];
    if (result.calibration === null) notes.push("No calibration evidence.");
    if (showIgnored && ignored.length > 0) notes.push(`Ignores ${words.listed(ignored)}.`);
    return h(
      "button.model-row",
      { "data-model": model.id, title: "Show this model’s evidence", onclick: () => choose(model) },
      h("b", words.figureOf(model, result)),
      h("span", bandBadge(model, result)),
      h("span.title", titleOf(model), h("span.note", notes.join(" "))),
    );
  };
  return h("div.model-rows", scored.map(row));
}

export const otherHorizon = ({ result }) =>
  `${result.outcome}: ${result.figure}${result.band ? ` (${result.band})` : ""}.`;

/** The risks to set this one beside. */
export function context({ average, population_risk: inStudy, curve = [], horizon_years: horizon }) {
  const line = (term, risk) => risk != null && h("p.context", `${term}: `, h("b", words.inHundred(risk)));
  return [
    average == null ? line("Average in the study", inStudy) : line("Average for this age and sex", average),
    // Death is exactly 0 only in a model whose cohort recorded none.
    line("Die without dementia in that time", curve.find(({ years }) => years === horizon)?.death || null),
  ];
}

/** Findings, with a model's standing cautions set back, and what a `{model, result}` took as "no". */
export function findingList(findings, pair) {
  const items = findings.map(({ code, text }) => (code === "caution" ? h("span.muted", text) : text));
  const absent = pair?.model.inputs.filter(({ name }) => pair.result.assumed_absent?.includes(name)) ?? [];
  const labels = absent.map(({ label }) => words.lower(label)).join(", ");
  if (labels) items.push(h("span.muted", `Not in the chart, so taken as no: ${labels}.`));
  return bullets("found", items) || h("p.muted", "None.");
}
