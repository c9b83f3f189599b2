// Why a model gave no number, and which answers would unlock it.

import { groupBy } from "../catalogue.js";
import { h } from "../dom.js";
import { labelOf, lower, withLabels } from "../words.js";

// The request for a value says nothing that its field does not; what follows it is the chart's reason.
const REQUEST = /^\S+ is (required: .*?|unknown)\.( |$)/;

/** Stands in for the leading risk when none of its models has scored. */
export function unanswered({ question, unscored }, form) {
  const canUnlock = unscored.some(({ result }) => result.status === "insufficient_data");
  return h(
    "div.card.unanswered",
    h("h2", question),
    h("p.verdict", canUnlock ? "More is needed for an estimate" : "No estimate for this patient"),
    h("ul.rows", unlockable(unscored, form), refused(unscored)),
  );
}

export function unscoredCard(unscored, form) {
  const section = (title, rows) => rows.length > 0 && h("div.card", h("h2", title), h("ul.rows", rows));
  return [
    section("More answers would unlock", unlockable(unscored, form)),
    section("Models that do not apply", refused(unscored)),
  ].map((card) => card && h("div.unscored", card));
}

export function needs(model, names, form, notes = []) {
  return h(
    "li",
    h("div", h("b", model.title), h("span.muted.question", model.question)),
    h("div", h("p.chips", names.map((name) => form.link(name))), notes.map((note) => h("p.muted", note))),
  );
}

function unlockable(unscored, form) {
  return unscored
    .filter(({ result }) => result.status === "insufficient_data")
    .sort((a, b) => a.result.errors.length - b.result.errors.length)
    .map(({ model, result: { errors } }) => {
      const notes = [...groupBy(errors, ({ message }) => message.replace(REQUEST, ""))]
        .filter(([note]) => note)
        .map(([note, own]) => `${note} (${own.map(({ input }) => lower(labelOf(model, input))).join(", ")})`);
      return needs(model, errors.map(({ input }) => input), form, notes);
    });
}

/** One row for each distinct reason. */
function refused(unscored) {
  const reason = ({ model, result }) => result.errors.map(({ message }) => withLabels(model, message)).join(" ");
  const pairs = unscored.filter(({ result }) => result.status !== "insufficient_data");
  return [...groupBy(pairs, reason)].map(([text, own]) =>
    h("li", h("div", own.map(({ model }) => h("b.line", model.title))), h("p", text)),
  );
}
