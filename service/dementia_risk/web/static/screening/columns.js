// One column in the step that confirms the match: its samples, what it is read as, and its codes.

import { h } from "../dom.js";
import { capital, listed } from "../words.js";
import { IGNORE, NOT_KNOWN } from "./choices.js";

const MOST_LEVELS = 10;
const PART_LABELS = {
  height_cm: "Height (cm)",
  height_m: "Height (m)",
  height_in: "Height (inches)",
  weight_kg: "Weight (kg)",
  weight_lb: "Weight (pounds)",
};

/** Whether the service reads this column for an input or the id. */
export const isTaken = ({ certainty }) => certainty === "given" || certainty === "sure";

/** All that a column can be read as, by name, in the order of their labels. */
export function targetsOf({ inputs, parts }) {
  const labelOf = (name) => PART_LABELS[name] ?? capital(name.replaceAll("_", " "));
  const rules = [...inputs, ...parts.map((name) => ({ name, label: labelOf(name) }))];
  rules.sort((a, b) => a.label.localeCompare(b.label));
  return new Map([{ name: "id", label: "Patient id" }, ...rules].map((rule) => [rule.name, rule]));
}

/** A row of the table of columns. `step` has the `targets`, the `choices`, and `choose` and `code`. */
export function columnRow(column, step) {
  const header = column.header.trim();
  return h(
    "tr",
    h("th", { scope: "row" }, header),
    h("td.samples", column.samples.length ? column.samples.map((text) => h("span", text)) : "Empty"),
    h("td", inputSelect(column, step)),
    h("td.remarks", remark(column, step), codes(column, step)),
  );
}

function inputSelect(column, step) {
  const { header, input, certainty, needs_answer: needsAnswer } = column;
  const read = certainty === "ignored" ? IGNORE : isTaken(column) && !needsAnswer ? input : "";
  const choice = step.choices.of(header);
  const unanswered = needsAnswer ? "Choose…" : "Not an input";
  return select(
    `Read ${header.trim()} as`,
    [
      ...(read === "" || choice ? [["", choice ? "Let the service decide" : unanswered]] : []),
      [IGNORE, "Leave out"],
      ...[...step.targets.values()].map(({ name, label }) => [name, label]),
    ],
    choice?.input ?? read,
    (name) => step.choose([header], name),
  );
}

function remark(column, step) {
  const { header, input, certainty, why } = column;
  const chosen = step.choices.of(header)?.input;
  if (chosen && chosen !== IGNORE && !isTaken(column)) {
    return h("p", "It is not used: another column gives the same, or one that goes with it is missing.");
  }
  const proposed = certainty === "likely" && step.targets.get(input);
  const accept = { onclick: () => step.choose([header], input) };
  return [
    h(column.needs_answer ? "p" : "p.muted", why),
    proposed && h("button.chip", accept, `Read as ${proposed.label}`, h("span.unseen", `: ${header}`)),
  ];
}

/** The answers that a code can stand for. A measurement has none. */
function meaningsOf({ type, values = [], valid }) {
  if (type === "boolean") return Object.entries({ true: "Yes", false: "No" });
  if (type !== "integer" || !valid || valid[1] - valid[0] >= MOST_LEVELS) {
    return values.map((value) => [value, capital(value)]);
  }
  return Array.from({ length: valid[1] - valid[0] + 1 }, (_, at) => Array(2).fill(String(valid[0] + at)));
}

function codes(column, step) {
  const { header, input, values = [], unreadable = [] } = column;
  const given = step.choices.of(header)?.codes ?? new Map();
  if (unreadable.length + given.size === 0 || !step.targets.has(input)) return null;
  const meanings = meaningsOf(step.targets.get(input));
  const shown = [...new Set([...(meanings.length ? values : []), ...given.keys(), ...unreadable])];
  if (meanings.length) shown.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const line = (code) => {
    const asItIs = ["", unreadable.includes(code) ? "Cannot be read" : "As written"];
    const options = [asItIs, ...meanings, [NOT_KNOWN, "Not known"]];
    const onChoice = (meaning) => step.code(column, code, meaning);
    return [h("span", code), select(`${code} in ${header.trim()} means`, options, given.get(code), onChoice)];
  };
  const quoted = listed(unreadable.slice(0, 3).map((text) => `“${text}”`));
  const title = unreadable.length
    ? `${quoted}${unreadable.length > 3 ? ", among others," : ""} cannot be read`
    : "Your codes";
  return h(
    "details.codes",
    { open: given.size > 0 || hasUnknownCodes(column) },
    h(unreadable.length ? "summary.doubt" : "summary", title),
    h("p.muted", "Say what each code means. A slip in one row can be corrected in the worklist."),
    h("div", shown.map(line)),
  );
}

/** Whether a column holds a few codes of which none can be read, so that every row would fail on it. */
export const hasUnknownCodes = ({ values = [], unreadable = [] }) =>
  values.length > 0 && unreadable.length === values.length;

/** A labelled choice among `[value, text]` pairs. */
export function select(label, options, chosen, onChoice) {
  return h(
    "select",
    { "aria-label": label, autocomplete: "off", onchange: ({ target }) => onChoice(target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}
