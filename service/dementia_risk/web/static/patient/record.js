// Where each value came from, and the list of them that takes the form's place on paper.

import { h } from "../dom.js";
import { dateText, today, valueText } from "../words.js";
import { readingsOf } from "./chart.js";

/** By input, `{value, note}` as this result's model had it. Only beside a chart is the origin in doubt. */
export function originsOf({ entered, chart, form }, result) {
  const typed = [...entered].map(([name, value]) => [name, { value, note: chart ? "entered" : null }]);
  const given = new Map([...form.implied, ...typed]);
  const origins = readingsOf(result);
  for (const name of form.fields.keys()) {
    const origin = given.get(form.fieldFor(result.model?.id, name));
    if (origin) origins.set(name, origin);
  }
  return origins;
}

/** The values that were used, with their origins, the service's flags on them and the models' versions. */
export function printedRecord(patient, { results, form: { flags } }) {
  const origins = new Map([...(patient.readings ?? []), ...originsOf(patient, {})]);
  const items = [...patient.form.fields.values()].flatMap(({ rule }) => {
    const origin = origins.get(rule.name);
    if (!origin) return [];
    const value = origin.value !== undefined && h("b", valueText(rule, origin.value));
    const doubts = flags.filter(({ input }) => input === rule.name).map(({ text }) => h("p.flag", text));
    return h("li", `${rule.label}: `, value, origin.note && ` (${origin.note})`, doubts);
  });
  const asOf = results[0].as_of ? ` from the chart as of ${dateText(results[0].as_of)}` : "";
  const versions = results
    .filter(({ status }) => status === "scored")
    .map(({ model }) => `${model.id} ${model.version}`);
  return h(
    "div.card.record.printed",
    h("h2", "What was known"),
    h("ul", items),
    h(
      "p",
      `Assessed on ${today()}${asOf}. Inputs not listed were unknown.`,
      versions.length > 0 && ` Models: ${versions.join(", ")}.`,
    ),
  );
}
