// The order in which models, their questions and their inputs are shown.

import { isRisk } from "./words.js";

const LEADING_HORIZON_YEARS = 5;

// Five years first, then the other horizons, then what is present now, then continuous outcomes.
function place(model) {
  const years = model.outcome.horizon_years;
  if (!isRisk(model)) return 2000;
  return years === LEADING_HORIZON_YEARS ? 0 : (years ?? 1000);
}

export const inOrder = (models) =>
  models.toSorted((a, b) => place(a) - place(b) || a.inputs.length - b.inputs.length);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** The form's sections: what every model takes, then what each question adds. An input appears once. */
export function inputGroups(models) {
  const uses = models.flatMap((model) => model.inputs.map((rule) => ({ model, rule })));
  const inputs = [...groupBy(uses, ({ rule }) => rule.name).values()].map((own) => ({
    rule: merged(own),
    question: own.length === models.length ? null : own[0].model.question,
  }));
  return [...groupBy(inputs, ({ question }) => question)]
    .map(([question, members]) => ({ question, rules: members.map(({ rule }) => rule) }))
    .sort((a, b) => (b.question === null) - (a.question === null));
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
