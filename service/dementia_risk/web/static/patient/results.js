// Lays out an assessment: the summary, the other estimates, the evidence, and the models that gave none.

import { EVENTS, familyOf, groupBy, readsVisits } from "../catalogue.js";
import { bullets, fill, h } from "../dom.js";
import { modelRows, otherEstimates } from "./estimates.js";
import { evidenceCards } from "./evidence.js";
import { printedRecord } from "./record.js";
import { summaryCard } from "./summary.js";
import { needs, refusals, unlockable } from "./unscored.js";

export function resultCards(patient, { summary, results }) {
  const pairs = onePerFamily(patient.models, results, summary.lead);
  const withStatus = (...statuses) => pairs.filter(({ result }) => statuses.includes(result.status));
  const scored = withStatus("scored");
  const lead = scored.find(({ model }) => model.id === summary.lead);
  const evidence = h("div.evidence.stack");
  const lacking = withStatus("insufficient_data");
  const refused = refusals(withStatus("invalid", "ineligible"));
  const cards = lead ? withRisk() : withoutRisk();

  function withRisk() {
    const peers = scored.filter((pair) => pair !== lead && pair.model.question === lead.model.question);
    const others = scored.filter(({ model }) => model.question !== lead.model.question);
    const disagree = summary.findings.some(({ code }) => code === "models_disagree");
    const nearestFirst = lacking.toSorted((a, b) => a.result.errors.length - b.result.errors.length);
    const rows = scored.length > 1 && modelRows([lead, ...peers], choose, disagree);
    return h(
      "div.assessment",
      h("div.lead.stack", summaryCard(summary, lead, rows)),
      h("div.rail.stack", otherEstimates(others, choose)),
      evidence,
      h("div.rail.stack", unlockable(nearestFirst, patient.form), refused),
    );
  }

  function withoutRisk() {
    const figures = h(
      "details.card.folded",
      h("summary", "Estimates that do not change the above"),
      h("div.stack", h("div.rail", otherEstimates(scored, choose)), evidence),
    );
    // More answers are asked for only where they could change the summary.
    const requests = summary.reason === "inputs_missing" && unlockable(lacking, patient.form);
    return h("div.lead.stack", summaryCard(summary), requests, scored.length > 0 && figures, refused);
  }

  function showEvidence() {
    const pair = scored.find(({ model }) => model.id === patient.chosen) ?? lead ?? scored[0];
    fill(evidence, evidenceCards(patient, pair, pair === lead));
    for (const row of cards.querySelectorAll("[data-model]"))
      row.ariaPressed = row.dataset.model === pair.model.id;
  }

  function choose(model) {
    patient.chosen = model.id;
    showEvidence();
    evidence.firstChild.scrollIntoView({ block: "nearest" });
  }

  if (scored.length > 0) showEvidence();
  return [cards, printedRecord(patient, results)];
}

/** A `{model, result, siblings}` for each family: its lead or shortest horizon, with its other horizons. */
function onePerFamily(models, results, leadId) {
  const pairs = models.flatMap((model) =>
    results.filter((result) => result.model.id === model.id).map((result) => ({ model, result })),
  );
  return [...groupBy(pairs, ({ model }) => familyOf(model)).values()].map((family) => {
    const shown = family.find(({ model }) => model.id === leadId) ?? family[0];
    return { ...shown, siblings: family.filter((pair) => pair !== shown && pair.result.status === "scored") };
  });
}

/** Advice outlives a refusal, which has no summary. */
export const adviceNotice = (advice) =>
  advice.length > 0 && h("div.notice.advice", h("h2", "Advice"), bullets("plain", advice));

export function toCorrect({ form }, errors) {
  const row = (error) => h("li", h("p.chips", form.link(error.input)), h("p", error.text));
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
