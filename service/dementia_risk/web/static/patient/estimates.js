// The models' answers as rows, and what is said beside a number.

import { bandBadge } from "../bands.js";
import { groupBy, predictorsOf, titleOf } from "../catalogue.js";
import { h } from "../dom.js";
import * as words from "../words.js";

/** A row for each `{model, result}`, by question. `choose` shows a model's evidence. */
export function estimatesByQuestion(scored, choose) {
  const questions = [...groupBy(scored, ({ model }) => model.question)];
  return questions.map(([question, own]) => h("div.question", h("h3", question), modelRows(own, choose)));
}

/** Where the rows differ in band, each names the inputs that only the other rows' models weigh. */
function modelRows(scored, choose) {
  const differ = new Set(scored.map(({ result }) => result.band).filter(Boolean)).size > 1;
  const weighed = new Map(
    scored.flatMap(({ model }) => predictorsOf(model)).map((rule) => [rule.name, rule.label]),
  );
  const row = ({ model, result, siblings }) => {
    const own = new Set(predictorsOf(model).map((rule) => rule.name));
    const ignored = [...weighed].filter(([name]) => !own.has(name)).map(([, label]) => words.lower(label));
    const notes = [...siblings.map(otherHorizon), ...words.provisos(model)];
    if (differ && result.band && ignored.length > 0) notes.push(`Ignores ${words.listed(ignored)}.`);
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

/** The same model's answer at another horizon, as a sentence. */
export const otherHorizon = ({ result }) =>
  `${result.outcome}: ${result.figure}${result.band ? ` (${result.band})` : ""}.`;

/** The model's own average for this age and sex. No other average would compare like with like. */
export const averageOf = ({ average }) =>
  average != null &&
  h("p.context.average", "Average for this age and sex: ", h("b", words.inHundred(average)));

/** A list of one sentence on what a `{model, result}` took as "no" from a chart's silence, or of none. */
export function takenAsNo(pair) {
  const absent = pair?.model.inputs.filter(({ name }) => pair.result.assumed_absent?.includes(name)) ?? [];
  const labels = absent.map(({ label }) => words.lower(label)).join(", ");
  return labels ? [`Not in the chart, so taken as no: ${labels}.`] : [];
}
