// A FHIR chart in the page: its content for the service, who it is about, and what the service read in it.

import { checkSize, Refusal } from "../api.js";
import { byId, fill, h } from "../dom.js";
import { forPeople } from "../latest.js";
import { dateText } from "../words.js";

const DIFFERENTLY = { note: "the models read the chart differently" };

/** The chart in a file, as `assess` takes it. Throws a `Refusal` if the file holds no Bundle. */
export async function readChartFile(file) {
  checkSize(file);
  const instead = "Choose a FHIR R4 Bundle in JSON. A list of patients goes under Screening.";
  let bundle;
  try {
    bundle = JSON.parse(await file.text());
  } catch {
    throw new Refusal(`${file.name} is not JSON, or is cut short. ${instead}`);
  }
  if (bundle?.resourceType !== "Bundle") throw new Refusal(`${file.name} is not a FHIR Bundle. ${instead}`);
  // As a Blob the chart is encoded once, and not on every edit.
  return { content: new Blob([JSON.stringify(bundle)]), origin: file.name };
}

/** A chart's heading. It names nobody until the service has said whose record it read. */
export function identity({ patient, origin }) {
  if (!patient) return { name: "Patient not identified", facts: [`From ${origin}`] };
  return {
    name: patient.name ?? "Unnamed patient",
    facts: [
      patient.birthDate && `Born ${dateText(patient.birthDate)}`,
      patient.recordNumber ? `MRN ${patient.recordNumber}` : patient.id && `ID ${patient.id}`,
      `From ${origin}`,
    ],
  };
}

/** The way to get the whole chart. The summary says which part is missing. */
export function incompleteNotice({ fetchAgain }) {
  const notice = (how, button) =>
    h("div.notice.failure", h("div", h("h2", "Part of the chart is missing"), how), button);
  if (!fetchAgain) {
    const choose = h("button.primary", { onclick: () => byId("chart-file").click() }, "Try another file…");
    return notice(h("p", "Export the chart again, and open the new file."), choose);
  }
  const how = h("p", { role: "status" }, "Trying again fetches it from the EHR, and clears your entries.");
  const onclick = () => fetchAgain().catch((error) => fill(how, forPeople(error).message));
  return notice(how, h("button.primary", { onclick }, "Try again"));
}

/** What one model read in the chart, by input: `{value, note}`. */
export function readingsOf(result) {
  const note = ({ input, date }) => (date && input !== "age" ? `chart, ${dateText(date)}` : "chart");
  return new Map([
    ...(result.assumed_absent ?? []).map((name) => [name, { value: false, note: "not in the chart" }]),
    ...(result.sources ?? []).map((source) => [source.input, { value: source.value, note: note(source) }]),
  ]);
}

/** The same for a whole assessment, by field. A value is shown only if every model would take it. */
export function sharedReadings({ results, chart }, form) {
  const shared = new Map();
  for (const result of [...results, chart]) {
    for (const [input, reading] of readingsOf(result)) {
      const name = form.fieldFor(result.model?.id, input);
      if (!shared.has(name)) shared.set(name, reading);
      else if (shared.get(name).value !== reading.value) shared.set(name, DIFFERENTLY);
    }
  }
  for (const { code, input } of results.flatMap(({ findings }) => findings)) {
    if (code === "missing_input" && shared.has(input)) shared.set(input, DIFFERENTLY);
  }
  return shared;
}
