// Signed bars that add up from the baseline to the patient's number.

import { h } from "../dom.js";
import * as words from "../words.js";

const MOST_BARS = 9;

/** The table of bars, and its notes. `origins` says where each input's value came from. */
export function contributionBars(model, result, origins) {
  const rules = new Map(model.inputs.map((rule) => [rule.name, rule]));
  const parts = result.contributions.map((part) => ({
    ...described(rules, part, origins),
    size: words.numberOf(part),
  }));
  parts.sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
  const [moving, still] = [parts.filter(({ size }) => size !== 0), parts.filter(({ size }) => size === 0)];
  const rest = moving.length > MOST_BARS + 1 ? moving.splice(MOST_BARS) : [];
  const restSize = rest.reduce((sum, { size }) => sum + size, 0);
  if (rest.length) moving.push({ label: `${rest.length} smaller inputs`, size: restSize });

  const [least, most] = [Math.min, Math.max].map((pick) => pick(0, ...moving.map(({ size }) => size)));
  const digits = most - least < 0.01 ? 2 : 1;
  const share = (size) => words.percent(size / (most - least));
  const bar = ({ label, value, origin, size }) =>
    h(
      "tr",
      h("th", { scope: "row" }, label, value && [": ", h("b", value)], origin && h("span.origin", origin)),
      h(
        "td.track",
        { "--zero": share(-least) },
        h(size > 0 ? "i.up" : "i.down", { "--size": share(Math.abs(size)) }),
      ),
      h("td.points", words.signedPoints(model, size, digits)),
    );
  const total = (label, text) =>
    h("tr.total", h("th", { scope: "row" }, label), h("td.points", { colspan: 2 }, text));
  const start = total("Starting point", words.points(model, words.numberOf(result.baseline), digits));
  const inline = (title, own) =>
    own.length > 0 &&
    own.length <= 2 * MOST_BARS &&
    h(
      "p.note",
      `${title}: `,
      own
        .map(
          ({ label, value, origin }) =>
            words.lower(label) + (value ? ` (${[value, origin].filter(Boolean).join(", ")})` : ""),
        )
        .join("; "),
      ".",
    );
  const unit = words.isRisk(model)
    ? "Percentage points"
    : words.capital(model.outcome.unit ?? "units of the outcome");
  const whose = model.population_average ? "Average for such people" : "This patient";
  return [
    h(
      "table.contributions",
      h("caption", `${unit}. These are associations, not causes.`),
      h("tbody", start, moving.map(bar), total(whose, words.figureOf(model, result))),
    ),
    h("p.note", `Starting point: ${words.lower(model.baseline.description).replace(/^A /, "a ")}`),
    result.modalities &&
      h(
        "p.note",
        `By kind of data: ${result.modalities.map((sum) => `${sum.modality} ${words.signedPoints(model, words.numberOf(sum))}`).join("; ")}.`,
      ),
    result.explanation && h("p.note", `Method: ${result.explanation}`),
    inline("Smaller", rest),
    inline("No difference", still),
  ];
}

function described(rules, { input, value, label, dates }, origins) {
  const rule = rules.get(input);
  if (rule)
    return { label: rule.label, value: words.valueText(rule, value), origin: origins.get(input)?.note };
  // One of a sequence model's codes, valued at its number of visits.
  const latest = dates?.toSorted().at(-1);
  return {
    label: label ?? input,
    value: value === null ? null : words.plural(value, "visit"),
    origin: latest && `latest ${words.dateText(latest)}`,
  };
}
