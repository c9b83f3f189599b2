// Tries other values on one model. The patient's own inputs, result and printout stay as they are.

import { bandBadge } from "../bands.js";
import { predictorsOf } from "../catalogue.js";
import { bullets, fill, h } from "../dom.js";
import { Latest } from "../latest.js";
import * as words from "../words.js";
import { Field } from "./field.js";

/** A card in which to try other values on the model that gave the `actual` result. */
export function whatIf(patient, model, actual) {
  const rules = predictorsOf(model);
  const changes = new Map();
  const latest = new Latest();
  const fields = h("div");
  const outcome = h("div.what-if-outcome", { role: "status" });
  const menu = h(
    "select",
    { "aria-label": "Input to change", onchange: () => (add.disabled = menu.selectedIndex === 0) },
    h("option", "Choose an input"),
    rules.map((rule) => h("option", rule.label)),
  );
  const add = h("button", { disabled: true, onclick: addField }, "Change it");

  function addField() {
    const rule = rules[menu.selectedIndex - 1];
    const field = new Field(rule, (value) => {
      if (value === undefined) changes.delete(rule.name);
      else changes.set(rule.name, value);
      update();
    });
    const { value } = actual.contributions.find(({ input }) => input === rule.name);
    field.set(undefined, value === null ? undefined : { value, note: "as now" });
    menu.selectedOptions[0].disabled = add.disabled = true;
    menu.selectedIndex = 0;
    fields.append(field.element);
    field.focus();
  }

  function update() {
    latest.cancel();
    fill(outcome);
    if (changes.size === 0) return;
    latest.run(
      (signal) => patient.assess(changes, { signal, model: model.id }),
      ({ results: [result] }) =>
        result.errors
          ? fill(outcome, refusal(words.reasonsOf(result), result.advice))
          : fill(outcome, comparison(model, actual, result)),
      ({ message, findings = [], advice = [] }) =>
        fill(outcome, refusal(findings.length ? findings : [{ text: message }], advice)),
    );
  }

  const caveat = " It describes a different person, not this one after a change.";
  return h(
    "div.card.what-if",
    h("div.card-head", h("h2", "What if"), h("div.actions", menu, add)),
    h("p.caveat", h("b", "An association, not a treatment effect."), caveat),
    h("div.pair", fields, outcome),
  );
}

function comparison(model, actual, changed) {
  const side = (name, result) =>
    h(
      "div",
      h("span.muted", name),
      h("p", h("b", words.figureOf(model, result)), " ", bandBadge(model, result)),
    );
  const difference = words.signedPoints(model, words.numberOf(changed) - words.numberOf(actual));
  const unit = words.isRisk(model) ? "percentage points" : model.outcome.unit;
  const known = words.textsOf(actual.findings);
  const warnings = words.textsOf(changed.findings).filter((text) => !known.includes(text));
  return [
    changed.advice.map((text) => h("p.flag", text)),
    h("div.sides", side("This patient", actual), side("With these changes", changed)),
    h("p.muted", `Difference: ${words.withUnit(difference, unit)}.`),
    bullets("cautions", warnings),
  ];
}

function refusal(findings, advice) {
  const reasons = [...advice, ...words.textsOf(findings)];
  return [h("p", h("b", "No estimate with these changes.")), bullets("cautions", reasons)];
}
