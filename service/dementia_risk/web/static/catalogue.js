// The order in which models, their questions and their inputs are shown.

import { isRisk } from "./words.js";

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

/** A sequence model also takes a chart's coded events, under this name, which no field or column can give. */
export const EVENTS = "events";
export const readsVisits = (model) => model.input_kind === "sequence";

export const predictorsOf = (model) => model.inputs.filter((rule) => rule.role === "predictor");
