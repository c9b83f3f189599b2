// What is read in the first ten seconds: one risk, and the other models' answers.

import { bandBadge, bandOf } from "../bands.js";
import { predictorsOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { iconArray } from "../figures/icon-array.js";
import * as words from "../words.js";

/** `choose` shows a model's evidence; it is null where there is only one model to show. */
export function headline({ scored }, choose) {
  const [{ model, result }] = scored;
  const isRisk = words.isRisk(model);
  const qualifier = isRisk ? words.horizon(result) : words.interval(model, result);
  return h(
    "div.card.headline",
    h(
      "div.figure-row",
      h(
        "div",
        h("div.outcome", h("h2", result.outcome), bandBadge(model, result)),
        h("p.risk", h("strong", words.amount(model, words.numberOf(result))), " ", h("span", qualifier)),
        h("p.by", model.title),
        context(result),
      ),
      isRisk && iconArray(result.probability, bandOf(result)),
    ),
    bullets("cautions", cautionsOf(model, result)),
    choose && modelRows(scored, choose),
  );
}

export function otherQuestions(questions, choose) {
  const section = ({ question, scored }) => {
    // Paper cannot be asked for a model's evidence, so there each number brings its cautions.
    const cautions = new Set(
      scored.flatMap(({ model, result }) => result.warnings.map((text) => words.withLabels(model, text))),
    );
    return h(
      "div",
      h("h3", question),
      modelRows(scored, choose),
      h("p.note.printed", [...cautions].join(" ")),
    );
  };
  return questions.length > 0 && h("div.card.others", h("h2", "Other estimates"), questions.map(section));
}

/** The risks to set this one beside. */
export function context({ population_risk: average, age_group: group }) {
  const item = (term, risk, more) => h("div", h("dt", term), h("dd", h("b", words.inHundred(risk)), more));
  return (
    (average != null || Boolean(group)) &&
    h(
      "dl.context",
      average != null && item("Average in the study", average),
      group && item(`Seen at ages ${group.ages}`, group.observed, words.bounds(group)),
    )
  );
}

/** The service's warnings, less the figures that `context` shows. Those about this patient stand out. */
export function cautionsOf(model, { warnings, age_group: group, assumed_absent: absent = [] }) {
  const shorter = (text) => (group ? text.replace(/(?<=all ages pooled\.) At ages .*/, "") : text);
  const assumed = absent.map((name) => words.lower(words.labelOf(model, name))).join(", ");
  return [
    ...warnings.map((text) =>
      model.cautions.includes(text) ? text : h("b", words.withLabels(model, shorter(text))),
    ),
    ...(assumed ? [`Not in the chart, so taken as no: ${assumed}.`] : []),
  ];
}

function modelRows(scored, choose) {
  const disagree =
    new Set(scored.filter(({ model }) => model.bands).map(({ result }) => bandOf(result))).size > 1;
  const weighed = new Map(
    scored.flatMap(({ model }) => predictorsOf(model)).map((rule) => [rule.name, rule.label]),
  );
  const row = ({ model, result }) => {
    const own = new Set(predictorsOf(model).map((rule) => rule.name));
    const ignored = [...weighed].filter(([name]) => !own.has(name)).map(([, label]) => words.lower(label));
    const notes = [
      model.data.simulated && "Trained on simulated data.",
      result.calibration === null && "No calibration evidence.",
      disagree && ignored.length > 0 && `Ignores ${words.listed(ignored)}.`,
    ].filter(Boolean);
    return h(
      "button.model-row",
      { "data-model": model.id, title: "Show this model’s evidence", onclick: () => choose(model) },
      h("b", words.amount(model, words.numberOf(result))),
      h("span", bandBadge(model, result)),
      h("span.title", model.title, notes.length > 0 && h("span.note", notes.join(" "))),
    );
  };
  return [
    disagree &&
      h("p.disagree", h("b", "The models disagree on the band."), " Act on the higher; do not average."),
    h("div.model-rows", scored.map(row)),
  ];
}
