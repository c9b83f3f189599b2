// Lays out an assessment: the summary, the leading model's evidence, and the other models folded away.

import { familyOf, groupBy, predictorsOf, readsVisits } from "../catalogue.js";
import { fill, h } from "../dom.js";
import { lower } from "../words.js";
import { estimatesByQuestion } from "./estimates.js";
import { chosenModel, evidenceCards, printedCautions } from "./evidence.js";
import { fold } from "./fold.js";
import { printedRecord } from "./record.js";
import { summaryCard } from "./summary.js";
import { refusals, unlockable } from "./unscored.js";

/** The cards for one answer of `/v1/assess`. */
export function resultCards(patient, assessment) {
  const { summary, results } = assessment;
  const pairs = onePerFamily(patient.models, results, summary.lead);
  const withStatus = (...statuses) => pairs.filter(({ result }) => statuses.includes(result.status));
  const scored = withStatus("scored");
  const lead = scored.find(({ model }) => model.id === summary.lead);
  const clinical = scored.filter((pair) => pair !== lead && pair.model.clinical_use);
  const research = scored.filter(({ model }) => !model.clinical_use);
  const evidence = h("div.evidence.stack");
  const lacking = withStatus("insufficient_data");
  const refused = refusals(withStatus("invalid", "ineligible"));
  const cards = h("div.assessment.stack", summaryCard(assessment, lead), lead ? withRisk() : withoutRisk());

  function withRisk() {
    const isTheAverage = summary.findings.some(({ code }) => code === "population_average");
    const others =
      clinical.length > 0 &&
      fold("others", `Other models (${clinical.length})`, estimatesByQuestion([lead, ...clinical], choose));
    return [
      evidence,
      h("div.folds", others, unlockable(lacking, patient.form, isTheAverage), refused, researchScores()),
    ];
  }

  function withoutRisk() {
    // This fold closes with every edit, so that no figure comes into view unasked.
    const figures = h(
      "details.fold.folded",
      h("summary", "Estimates that do not change the above"),
      h("div.stack", estimatesByQuestion([...clinical, ...research], choose), evidence),
    );
    // More answers are asked for only where they could change the summary.
    const requests = summary.reason === "inputs_missing" && unlockable(lacking, patient.form, true);
    return h("div.folds", requests, scored.length > 0 && figures, refused);
  }

  function researchScores() {
    const title = `Research scores, not for clinical use (${research.length})`;
    return research.length > 0 && fold("research", title, estimatesByQuestion(research, choose));
  }

  function showEvidence() {
    const pair =
      scored.find(({ model }) => model.id === patient.chosen) ?? lead ?? clinical[0] ?? research[0];
    const back = lead && h("button.link", { onclick: () => choose(lead.model) }, "Back to the leading model");
    fill(evidence, pair !== lead && chosenModel(pair, back), evidenceCards(patient, pair));
    for (const row of cards.querySelectorAll("[data-model]"))
      row.ariaPressed = row.dataset.model === pair.model.id;
  }

  function choose(model) {
    patient.chosen = model.id;
    showEvidence();
    evidence.tabIndex = -1;
    evidence.focus({ preventScroll: true });
    evidence.firstChild.scrollIntoView({ block: "nearest" });
  }

  if (scored.length > 0) showEvidence();
  return [cards, lead && printedCautions(lead), printedRecord(patient, assessment)];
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
  advice.length > 0 &&
  h(
    "div.notice.advice",
    { "data-state": "needs_assessment" },
    h("h2", "Advice"),
    advice.map((text, at) => h("p", { "data-brief": at === 0 && "headline" }, text)),
  );

/** Stands in for the result while an entry cannot be used. */
export function toCorrect({ form }, errors) {
  const row = (error) => h("li", h("p.chips", form.link(error.input)), h("p", error.text));
  return h(
    "div.card",
    h("h2.verdict", { "data-brief": "headline" }, "No result until this is corrected"),
    h("ul.rows", errors.map(row)),
  );
}

/** What is shown before anything is entered. It asks for the inputs of the model that needs fewest. */
export function welcome({ models, form }) {
  const [simplest] = models
    .filter((model) => model.question === models[0].question && !readsVisits(model))
    .toSorted((a, b) => predictorsOf(a).length - predictorsOf(b).length);
  const links = simplest && predictorsOf(simplest).map(({ name }) => form.link(name));
  return h(
    "div.card.welcome",
    h("h2", "Enter what is known"),
    h("p.lede", "An answer appears as soon as there is enough for one, and sharpens as you add more."),
    simplest && h("p.chips", "Start with", links),
    simplest &&
      h("p.note", `That gives a first answer for this group: ${lower(simplest.population.description)}`),
    h("p.drop", "Or drop a patient’s FHIR bundle here."),
  );
}
