// A FHIR chart in the page: its content for the service, who it is about, and what the service read in it.

import { checkSize, Refusal } from "../api.js";
import { dateText } from "../words.js";

export async function readChartFile(file) {
  checkSize(file);
  let bundle;
  try {
    bundle = JSON.parse(await file.text());
  } catch (error) {
    throw new Refusal(
      `${file.name} is not JSON in UTF-8 (${error.message}). Choose a FHIR R4 Bundle; lists go under Screening.`,
    );
  }
  if (bundle?.resourceType !== "Bundle") throw new Refusal(`${file.name} is not a FHIR Bundle.`);
  // As a Blob the chart is encoded once, and not on every edit.
  return { content: new Blob([JSON.stringify(bundle)]), patient: findPatient(bundle), origin: file.name };
}

function findPatient(resource) {
  if (resource?.resourceType === "Patient") return resource;
  return Array.isArray(resource?.entry)
    ? resource.entry.map((entry) => findPatient(entry?.resource)).find(Boolean)
    : null;
}

export function identity({ patient, origin }) {
  const names = [patient?.name ?? []].flat();
  const name = names.find(({ use }) => use === "official") ?? names[0];
  const isRecordNumber = ({ type }) => type?.coding?.some(({ code }) => code === "MR");
  const recordNumber = [patient?.identifier ?? []].flat().find(isRecordNumber)?.value;
  return {
    name:
      [name?.given, name?.family].flat().filter(Boolean).join(" ") || String(name?.text ?? "Unnamed patient"),
    facts: [
      patient?.birthDate && `Born ${dateText(String(patient.birthDate))}`,
      recordNumber ? `MRN ${recordNumber}` : patient?.id && `ID ${patient.id}`,
      `From ${origin}`,
    ],
  };
}

/** What one model read in the chart, by input: `{value, note}`. */
export function readingsOf(result) {
  const note = ({ input, date }) => (date && input !== "age" ? `chart, ${dateText(date)}` : "chart");
  return new Map([
    ...(result.assumed_absent ?? []).map((name) => [name, { value: false, note: "not in the chart" }]),
    ...(result.sources ?? []).map((source) => [source.input, { value: source.value, note: note(source) }]),
  ]);
}

/** The same for a whole assessment. Where definitions lead to different values, none is shown. */
export function sharedReadings({ results, chart }) {
  const shared = new Map();
  for (const [name, reading] of [...results, chart].flatMap((result) => [...readingsOf(result)])) {
    if (!shared.has(name)) shared.set(name, reading);
    else if (shared.get(name).value !== reading.value)
      shared.set(name, { note: "the models read the chart differently" });
  }
  return shared;
}
