// The order in which models, their questions and their inputs are shown.

import { isRisk, lower } from "./words.js";

// The shortest horizon first, then what is present now, then continuous outcomes.
const place = (model) => (isRisk(model) ? (model.outcome.horizon_years ?? 1000) : 2000);

export const inOrder = (models) =>
  models.toSorted((a, b) => place(a) - place(b) || a.inputs.length - b.inputs.length);

/** One fit that is read at several horizons is shown as one model, under its family's title. */
export const familyOf = (model) => model.family ?? model.id;
export const titleOf = (model) => model.family ?? model.title;

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** The form's sections: what every assessment takes, then what each question adds. An input appears once. */
export function formSections(models, patientInputs) {
  const uses = models.flatMap((model) => model.inputs.map((rule) => ({ model, rule })));
  const byName = groupBy(uses, ({ rule }) => rule.name);
  const [common, tests, byQuestion] = [[], [], new Map(models.map(({ question }) => [question, []]))];
  for (const own of byName.values()) {
    const section = own.length === models.length ? common : byQuestion.get(own[0].model.question);
    section.push(merged(own));
  }
  for (const rule of patientInputs.filter(({ name }) => !byName.has(name))) {
    const section = rule.chart?.unit === "{score}" ? tests : common;
    section.push(rule);
  }
  return [
    { title: "About the patient", rules: common, isOpen: true },
    { title: "More cognitive tests", rules: tests, opensWhenAnswered: true },
    ...[...byQuestion].map(([question, rules], at) => ({
      title: `For ${lower(question)}`,
      rules,
      isOpen: at === 0,
    })),
  ].filter(({ rules }) => rules.length > 0);
}

/** One field serves every model, so it offers all that any accepts, and each distinct definition. */
function merged(uses) {
  const rules = uses.map(({ rule }) => rule);
  const ranges = rules.map((rule) => rule.valid);
  const definitions = [
    ...groupBy(
      uses.filter(({ rule }) => rule.help),
      ({ rule }) => rule.help,
    ),
  ];
  const named = ([help, own]) => `${own[0].model.title}: ${help}`;
  return {
    ...rules[0],
    values: [...new Set(rules.flatMap((rule) => rule.values))],
    valid: ranges.includes(null) ? null : [Math.min(...ranges.flat()), Math.max(...ranges.flat())],
    help: definitions.length > 1 ? definitions.map(named).join("\n") : definitions[0]?.[0],
  };
}

/** A sequence model also takes a chart's coded events, under this name, which no field or column can give. */
export const EVENTS = "events";
export const readsVisits = (model) => model.input_kind === "sequence";

export const predictorsOf = (model) => model.inputs.filter((rule) => rule.role === "predictor");
