// Why a model gave no number, and which answers would unlock it.

import { groupBy } from "../catalogue.js";
import { h } from "../dom.js";
import { labelOf, lower, plural, withLabels } from "../words.js";

// The request for a value says nothing that its field does not; what follows it is the chart's reason.
const REQUEST = /^events is required: .*|^\S+ is (required: .*?|unknown)\.( |$)/;
const NEAREST = 3;

const lacksInputs = ({ result }) => result.status === "insufficient_data";
const titles = (models) =>
  h(
    "div.titles",
    models.map((model) => h("p", model.title)),
  );

/** Stands in for the leading risk when none of its models has scored. */
export function unanswered({ question, unscored }, form) {
  return h(
    "div.card.unanswered",
    h("h2", question),
    h(
      "p.verdict",
      unscored.some(lacksInputs) ? "More is needed for an estimate" : "No estimate for this patient",
    ),
    h("ul.rows", unlockable(unscored, form), refused(unscored)),
  );
}

export function unscoredCards(unscored, form) {
  const [rows, reasons] = [unlockable(unscored, form), refused(unscored)];
  const farther = rows.splice(NEAREST);
  const excluded = unscored.filter((pair) => !lacksInputs(pair)).length;
  return [
    rows.length > 0 &&
      h(
        "div.card.unscored",
        h("h2", "More answers would unlock"),
        h("ul.rows", rows),
        farther.length > 0 && h("details", h("summary", `${farther.length} more`), h("ul.rows", farther)),
      ),
    excluded > 0 &&
      h(
        "details.card.unscored",
        h("summary", `${plural(excluded, "other model")} cannot be used`),
        h("ul.rows", reasons),
      ),
  ];
}

export function needs(models, names, form, notes = []) {
  const links = h(
    "p.chips",
    names.map((name) => form.link(name)),
  );
  return h(
    "li",
    titles(models),
    h(
      "div",
      links,
      notes.map((note) => h("p.note", note)),
    ),
  );
}

/** One row for each distinct set of missing inputs, the smallest first. */
function unlockable(unscored, form) {
  const pairs = unscored.filter(lacksInputs).sort((a, b) => a.result.errors.length - b.result.errors.length);
  return [...groupBy(pairs, ({ result }) => JSON.stringify(result.errors)).values()].map((own) => {
    const [{ model, result }] = own;
    const labels = (errors) => errors.map(({ input }) => lower(labelOf(model, input))).join(", ");
    const notes = [...groupBy(result.errors, ({ message }) => message.replace(REQUEST, ""))]
      .filter(([note]) => note)
      .map(([note, errors]) => `For ${labels(errors)}: ${note}`);
    return needs(
      own.map((pair) => pair.model),
      result.errors.map(({ input }) => input),
      form,
      notes,
    );
  });
}

/** One row for each distinct reason. */
function refused(unscored) {
  const reason = ({ model, result }) =>
    result.errors.map(({ message }) => withLabels(model, message)).join(" ");
  const pairs = unscored.filter((pair) => !lacksInputs(pair));
  return [...groupBy(pairs, reason)].map(([text, own]) =>
    h("li", titles(own.map(({ model }) => model)), h("p.reason", text)),
  );
}
