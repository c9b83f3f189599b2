// What is read in the first ten seconds: one risk, and the other models' answers.

import { bandBadge, bandOf } from "../bands.js";
import { predictorsOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { iconArray } from "../figures/icon-array.js";
import * as words from "../words.js";

export function headline({ scored }, choose) {
  const [{ model, result }] = scored;
  const isRisk = words.isRisk(model);
  return h(
    "div.card.headline",
    h(
      "div.figure-row",
      h(
        "div",
        h("h2", result.outcome),
        isRisk ? risk(model, result) : estimate(model, result),
        h("p.by", model.title),
        context(model, result),
      ),
      isRisk && iconArray(result.probability, bandOf(result)),
    ),
    bullets("cautions", warningsOf(model, result)),
    disagreement(scored),
    modelRows(scored, choose),
  );
}

export function otherQuestions(questions, choose) {
  const section = ({ question, scored }) => [h("h3", question), disagreement(scored), modelRows(scored, choose)];
  return questions.length > 0 && h("div.card.others", h("h2", "Other questions"), questions.map(section));
}

function risk(model, result) {
  return h(
    "p.risk",
    h("strong", words.inHundred(result.probability)),
    " ",
    h("span", words.horizon(result)),
    " ",
    bandBadge(model, result),
  );
}

function estimate(model, { estimate, interval }) {
  const coverage = model.outcome.interval_coverage;
  const range = `${coverage ? `${words.percent(coverage, 0)} ` : ""}interval ${words.figure(interval.low)} to ${words.figure(interval.high)}`;
  return h("p.risk", h("strong", words.amount(model, estimate)), " ", h("span", range));
}

/** The risks to set this one beside. */
export function context(model, { population_risk: average, age_group: group }) {
  const item = (term, risk, more) => h("div", h("dt", term), h("dd", h("b", words.inHundred(risk)), more));
  return h(
    "dl.context",
    average != null && item("Average in the model’s population", average),
    group && item(`All ages are pooled. Seen at ${group.ages}`, group.observed, words.bounds(group)),
  );
}

/** The service's warnings, less the one that `context` shows as a figure. */
export function warningsOf(model, result) {
  const isShown = (text) => result.age_group && text.startsWith("This risk is for all ages pooled.");
  return result.warnings.filter((text) => !isShown(text)).map((text) => words.withLabels(model, text));
}

function disagreement(scored) {
  const bands = new Set(scored.filter(({ model }) => model.bands).map(({ result }) => bandOf(result)));
  return bands.size > 1 && h("p.disagree", h("b", "The models disagree on the band."), " Act on the higher; do not average.");
}

function modelRows(scored, choose) {
  const weighed = new Map(scored.flatMap(({ model }) => predictorsOf(model)).map((rule) => [rule.name, rule.label]));
  const row = ({ model, result }) => {
    const own = new Set(predictorsOf(model).map((rule) => rule.name));
    const ignored = [...weighed].filter(([name]) => !own.has(name)).map(([, label]) => words.lower(label));
    return h(
      "button.model-row",
      { "data-model": model.id, title: "Show this model’s evidence", onclick: () => choose(model) },
      h("span.title", model.title, model.data.simulated && " (simulated data)"),
      h("b", words.amount(model, words.numberOf(result))),
      bandBadge(model, result),
      ignored.length > 0 && h("span.ignores", `Ignores ${words.listed(ignored)}.`),
    );
  };
  return h("div.model-rows", scored.map(row));
}
