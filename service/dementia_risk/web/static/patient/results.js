// Lays out an assessment: advice, the leading risk, the other questions, the evidence, and what is left.

import { BANDS, bandOf, higherFirst } from "../bands.js";
import { EVENTS, groupBy, readsVisits } from "../catalogue.js";
import { bullets, fill, h } from "../dom.js";
import { amount, numberOf } from "../words.js";
import { evidenceCards } from "./evidence.js";
import { headline, otherQuestions } from "./headline.js";
import { printedRecord } from "./record.js";
import { needs, unanswered, unscoredCards } from "./unscored.js";

/** Each question with its `{model, result}` pairs; among the scored, the highest band comes first. */
function byQuestion(models, results) {
  const pairs = models.flatMap((model) =>
    results.filter((result) => result.model.id === model.id).map((result) => ({ model, result })),
  );
  return [...groupBy(pairs, ({ model }) => model.question)].map(([question, own]) => ({
    question,
    scored: own
      .filter(({ result }) => result.status === "scored")
      .sort((a, b) => higherFirst(a.result, b.result)),
    unscored: own.filter(({ result }) => result.status !== "scored"),
  }));
}

export function resultCards(patient, { results, advice }) {
  const questions = byQuestion(patient.models, results);
  const [lead, ...others] = questions.filter(({ scored }) => scored.length > 0);
  const scored = questions.flatMap((question) => question.scored);
  const isAnswered = lead === questions[0];
  const unscored = questions.slice(isAnswered ? 0 : 1).flatMap((question) => question.unscored);
  const evidence = h("div.evidence.stack");
  const cards = h(
    "div.assessment",
    h(
      "div.lead.stack",
      !isAnswered && unanswered(questions[0], patient.form),
      lead && headline(lead, scored.length > 1 ? choose : null),
    ),
    h("div.rail.stack", otherQuestions(others, choose)),
    lead && evidence,
    h("div.rail.stack", unscoredCards(unscored, patient.form)),
  );

  function showEvidence() {
    const pair = scored.find(({ model }) => model.id === patient.chosen) ?? scored[0];
    fill(evidence, evidenceCards(patient, pair, pair === scored[0]));
    for (const row of cards.querySelectorAll("[data-model]"))
      row.ariaPressed = row.dataset.model === pair.model.id;
  }

  function choose(model) {
    patient.chosen = model.id;
    showEvidence();
    evidence.firstChild.scrollIntoView({ block: "nearest" });
  }

  if (lead) showEvidence();
  return [adviceNotice(advice), cards, printedRecord(patient, results)];
}

export function adviceNotice(advice) {
  return (
    advice.length > 0 &&
    h("div.notice.advice", h("h2", "Signs of cognitive impairment"), bullets("plain", advice))
  );
}

export function toCorrect({ form }, errors) {
  const row = (error) => h("li", h("p.chips", form.link(error.input)), h("p", form.worded(error)));
  return h("div.card", h("h2.verdict", "No result until this is corrected"), h("ul.rows", errors.map(row)));
}

export function welcome({ models, form }) {
  const [[question, own]] = groupBy(models, (model) => model.question);
  const required = (model) => [
    ...model.inputs.filter((rule) => !rule.optional).map((rule) => rule.name),
    ...(readsVisits(model) ? [EVENTS] : []),
  ];
  return h(
    "div.card.welcome",
    h("h2", "Enter what is known"),
    h(
      "p.lede",
      "A result appears as soon as one model has all it needs. What you leave unanswered is never taken as “no”.",
    ),
    h("h3", `${question}: what each model needs`),
    h(
      "ul.rows",
      own.map((model) => needs([model], required(model), form)),
    ),
    h("p.drop", "Or drop a patient’s FHIR bundle here."),
  );
}

/** What a screen reader says after an edit. */
export function announcement(models, { results, advice }) {
  const [top] = byQuestion(models, results).flatMap(({ scored }) => scored);
  if (!top) return [...advice, "No result yet."].join(" ");
  const band = top.model.bands ? ` ${BANDS[bandOf(top.result)].label}.` : "";
  return [...advice, `${top.result.outcome}: ${amount(top.model, numberOf(top.result))}.${band}`].join(" ");
}
