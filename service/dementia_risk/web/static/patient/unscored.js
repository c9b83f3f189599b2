// Why a model gave no number, and which answers would unlock it.

import { groupBy, titleOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { plural, provisos, reasonsOf, textsOf } from "../words.js";

// These ask for a value, so a link to its field stands for them.
const REQUESTS = ["missing_input", "missing_events"];
const ROWS_IN_VIEW = 3;

/** A card with one row for each distinct set of missing inputs. */
export function unlockable(pairs, form) {
  const rows = byReason(pairs).map(({ models, result }) => {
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
  const farther = rows.splice(ROWS_IN_VIEW);
  return (
    rows.length > 0 &&
    h(
      "div.card.unscored",
      h("h2", "More answers would unlock"),
      h("ul.rows", rows),
      farther.length > 0 && h("details", h("summary", `${farther.length} more`), h("ul.rows", farther)),
    )
  );
}

/** A fold with one row for each distinct reason that a model cannot be used. */
export function refusals(pairs) {
  const row = ({ models, result }) =>
    h("li", titles(models), h("p.reason", textsOf(reasonsOf(result)).join(" ")));
  const title = h("summary", `${plural(pairs.length, "model")} cannot be used`);
  return pairs.length > 0 && h("details.card.unscored", title, h("ul.rows", byReason(pairs).map(row)));
}

export function needs(models, names, form, notes = []) {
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
