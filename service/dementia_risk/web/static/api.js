// Every call to the service. Addresses are relative, so the dashboard works under a proxy's path prefix.

import { inOrder } from "./catalogue.js";
import { askForKey } from "./key.js";
import { count } from "./words.js";

const PATIENT_TIMEOUT_MS = 30_000;

/** A refusal or a failure, with a message for the clinician. */
export class Refusal extends Error {
  constructor(message, { findings = [], advice = [] } = {}) {
    super(message);
    Object.assign(this, { findings, advice });
  }
}

let key = null; // in memory only
let settings = null;
let isLaunched = false; // then the key is the launch's pass, and none is asked for
const versions = new Map();

export const hasKey = () => key !== null;

export async function start() {
  return (settings = await json("dashboard/settings.json"));
}

export function startLaunch(parameters) {
  isLaunched = true;
  return json("launch/start", asJson(JSON.stringify(parameters)));
}

export async function finishLaunch(parameters) {
  isLaunched = true;
  const launched = await json("launch/finish", asJson(JSON.stringify(parameters)));
  key = launched.pass;
  return launched;
}

export async function loadCatalogue() {
  const { models, patient_inputs: patientInputs, form: layout } = await json("v1/models");
  for (const model of models) versions.set(model.id, model.version);
  return { models: inOrder(models), patientInputs, layout };
}

/** The chart travels with every call: each model reads it by its own definitions. */
export async function assess(inputs, chart, { signal, model = null }) {
  const query = new URLSearchParams(model ? { model } : {});
  if (chart?.asOf) query.set("as_of", chart.asOf);
  if (chart?.complete) query.set("complete", "true");
  const path = chart?.sealed ? "launch/assess" : "v1/assess";
  const options = { ...asJson(patientBody(inputs, chart)), signal, timeout: PATIENT_TIMEOUT_MS };
  return current(await json(`${path}?${query}`, options));
}

function patientBody(inputs, chart) {
  if (!chart) return JSON.stringify({ inputs });
  if (chart.sealed) return JSON.stringify({ inputs, chart: chart.sealed });
  const opening = `{"inputs":${JSON.stringify(inputs)},"banner":${!chart.patient},"bundle":`;
  return new Blob([opening, chart.content, "}"]);
}

/** Posts a list's form, and gives the `Response`, whose body can be read as it arrives. */
export const sendList = (path, form, accept, signal) =>
  call(path, { body: form, headers: { Accept: accept }, signal, as: "response" });

export const reportPath = (model) => `v1/models/${model.id}/report`;
export const report = (model) => call(reportPath(model), {});

export function checkSize(file) {
  if (file.size <= settings.most_bytes) return;
  throw new Refusal(
    `The file is over the limit of ${count(settings.most_bytes / 2 ** 20)} MB. Send less at a time.`,
  );
}

const asJson = (body) => ({ body, headers: { "Content-Type": "application/json" } });

/** A result is never drawn on the calibration curve of another version. */
export function current(answer) {
  checkVersions(Object.fromEntries(answer.results.map(({ model }) => [model.id, model.version])), answer);
  return answer;
}

/** Refuses an answer unless its models' versions, by id, are those that the page describes. */
export function checkVersions(used, answer = {}) {
  if (Object.entries(used).every(([id, version]) => versions.get(id) === version)) return;
  throw new Refusal("The service's models have changed since this page opened. Reload the page.", answer);
}

const json = async (path, options = {}) => JSON.parse(await call(path, options));

async function call(path, options) {
  let response;
  while ((response = await send(path, options)).status === 401 && !isLaunched) {
    if (!settings?.takes_keys) throw new Refusal("This service takes no key. Open it from a chart in the EHR.");
    key = await askForKey(hasKey());
  }
  if (response.ok && options.as === "response") return response;
  const text = await response.text().catch(noAnswer);
  if (response.ok) return text;
  if (!response.headers.get("Content-Type")?.includes("problem+json")) {
    throw new Refusal(`The service answered with HTTP status ${response.status}.`);
  }
  const details = JSON.parse(text);
  throw new Refusal(details.detail, details);
}

function send(path, { body = null, headers = {}, signal, timeout }) {
  const limits = [signal, timeout && AbortSignal.timeout(timeout)].filter(Boolean);
  return fetch(path, {
    method: body === null ? "GET" : "POST",
    headers: hasKey() ? { ...headers, Authorization: `Bearer ${key}` } : headers,
    signal: AbortSignal.any(limits),
    body,
  }).catch(noAnswer);
}

function noAnswer() {
  throw new Refusal("The service did not answer.");
}
