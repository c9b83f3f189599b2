// Why a model gave no number, and which answers would unlock it.

import { groupBy, titleOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { plural, provisos, reasonsOf, textsOf } from "../words.js";
import { fold } from "./fold.js";

// These ask for a value, so a link to its field stands for them.
const REQUESTS = ["missing_input", "missing_events"];

/** A fold with one row for each distinct set of missing inputs: the nearest first, and research scores last. */
export function unlockable(pairs, form, isOpen) {
  const inOrder = pairs.toSorted(
    (a, b) => b.model.clinical_use - a.model.clinical_use || a.result.errors.length - b.result.errors.length,
  );
  const rows = byReason(inOrder).map(({ models, result }) => {
    const requests = reasonsOf(result).filter(({ code }) => REQUESTS.includes(code));
    const others = reasonsOf(result).filter(({ code }) => !REQUESTS.includes(code));
    const notes = others.map(({ text }) => h("p.note", text));
    if (result.sources && requests.length > 0)
      notes.push(
        h("details.note", h("summary", "What the chart lacks"), bullets("limits", textsOf(requests))),
      );
    const names = requests.map(({ input }) => input);
    return needs(models, names, form, notes);
  });
  const folded = fold("unscored.unlock", "More answers would unlock", h("ul.rows", rows));
  folded.open ||= isOpen;
  return rows.length > 0 && folded;
}

/** A fold with one row for each distinct reason that a model cannot be used. */
export function refusals(pairs) {
  const row = ({ models, result }) =>
    h("li", titles(models), h("p.reason", textsOf(reasonsOf(result)).join(" ")));
  const title = `${plural(pairs.length, "model")} cannot be used`;
  return pairs.length > 0 && fold("unscored.refused", title, h("ul.rows", byReason(pairs).map(row)));
}

function needs(models, names, form, notes) {
  const links = names.map((name) => form.link(name));
  return h("li", titles(models), h("div", h("p.chips", links), notes));
}

function titles(models) {
  const title = (model) => h("p", titleOf(model), h("span.note", provisos(model).join(" ")));
  return h("div.titles", models.map(title));
}

function byReason(pairs) {
  const groups = groupBy(pairs, ({ result }) => JSON.stringify(reasonsOf(result)));
  return [...groups.values()].map((own) => ({
    models: own.map(({ model }) => model),
    result: own[0].result,
  }));
}
