// A list's assessed rows, in the form that the worklist sorts and searches.

import { figure, withUnit } from "../words.js";

/** The worklist's tabs after "All": the states of the service's summary, in its order of urgency. */
export const GROUPS = {
  needs_assessment: "Need assessment",
  risk: "Estimated",
  not_assessed: "Not assessed",
  known_dementia: "Known dementia",
};
const PLACES = Object.keys(GROUPS);
const BAND_PLACES = ["high", "raised", null, "low"];
// The reasons for no answer that the user can put right in the list.
const FIXABLE_REASONS = ["invalid", "inputs_missing"];
const WIDEST_NUMBER = 20;

/** Holds each row once. Long lists repeat the same findings, which are shared to spare memory. */
export class Rows {
  all = [];
  // The findings that most estimated rows share, each with its number of rows. They are told once.
  common = new Map();
  #shared = new Map();

  /** `models` are those that assessed the list. */
  constructor(models) {
    this.models = models;
  }

  /** Adds a row as the service sent it, or replaces the one that had its place. */
  put(sent) {
    const { summary, estimate, unreadable = {} } = sent;
    const id = (sent.id ?? "").trim();
    const searched = id.toLowerCase();
    this.all[sent.row - 1] = {
      number: sent.row,
      id,
      searched,
      // Plain comparison of these puts P2 before P10, many times faster than a collator.
      sortedId: searched.replace(/\d+/g, (digits) => digits.padStart(WIDEST_NUMBER, "0")),
      group: estimate ? "risk" : summary.state,
      reason: estimate ? null : summary.reason,
      lead: summary.lead,
      headline: estimate ? this.#worded(estimate) : summary.headline,
      value: estimate?.value ?? sent.probability,
      band: estimate?.band ?? summary.band,
      findings: estimate ? [] : summary.findings.map((found) => this.#share(found)),
      nextSteps: estimate ? [] : summary.next_steps.map((step) => this.#share(step)),
      inputs: sent.inputs,
      unreadable,
      hasBadCell: Object.keys(unreadable).length > 0,
      hasTableFindings: "table_findings" in sent,
    };
    const row = this.all[sent.row - 1];
    row.place = placeOf(row);
  }

  /** Works out `common` from the rows as they now stand. */
  findCommon() {
    const estimated = this.all.filter(({ group }) => group === "risk");
    const counts = new Map();
    for (const { findings } of estimated) {
      for (const found of findings) counts.set(found, (counts.get(found) ?? 0) + 1);
    }
    this.common = new Map([...counts].filter(([, rows]) => rows > Math.max(1, estimated.length / 2)));
  }

  #worded(estimate) {
    return estimate.figure ?? withUnit(figure(estimate.value), this.models[0].outcome.unit);
  }

  #share(item) {
    if (!this.#shared.has(item.text)) this.#shared.set(item.text, item);
    return this.#shared.get(item.text);
  }
}

/** Whether a correction to the list could give this row an answer, or a better one. */
export const isFixable = (row) => row.hasBadCell || FIXABLE_REASONS.includes(row.reason);

/** Bad cells first, then by state; within a state, what can be fixed, and then the highest band. */
function placeOf(row) {
  const state = row.hasBadCell ? 0 : 10 * (PLACES.indexOf(row.group) + 1);
  return state + (isFixable(row) ? 0 : 1 + BAND_PLACES.indexOf(row.band));
}

/** The worklist's first order. */
export const byPriority = (a, b) => a.place - b.place || (b.value ?? 0) - (a.value ?? 0);

/** By the figure. Rows that have none come lowest. */
export const byValue = (a, b) => (a.value ?? -Number.MAX_VALUE) - (b.value ?? -Number.MAX_VALUE);

/** By id, with the numbers in an id taken as numbers. */
export const byPatient = (a, b) => Number(a.sortedId > b.sortedId) - Number(a.sortedId < b.sortedId);
