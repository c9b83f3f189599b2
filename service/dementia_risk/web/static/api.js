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
  const { models, patient_inputs: patientInputs } = await json("v1/models");
  for (const model of models) versions.set(model.id, model.version);
  return { models: inOrder(models), patientInputs };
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
  return new Blob([`{"inputs":${JSON.stringify(inputs)},"bundle":`, chart.content, "}"]);
}

export async function scoreList(model, content, options) {
  const path = `v1/models/${model.id}/batch?echo=inputs`;
  return current(await json(path, { ...asFile(content, "application/json"), ...options }));
}

export const scoredFile = (model, content) =>
  call(`v1/models/${model.id}/batch`, { ...asFile(content, "text/csv"), as: "blob" });

export const reportPath = (model) => `v1/models/${model.id}/report`;
export const report = (model) => call(reportPath(model), {});

export function checkSize(file) {
  if (file.size <= settings.most_bytes) return;
  throw new Refusal(
    `The file is over the limit of ${count(settings.most_bytes / 2 ** 20)} MB. Send less at a time.`,
  );
}

const asJson = (body) => ({ body, headers: { "Content-Type": "application/json" } });
const asFile = (body, Accept) => ({ body, headers: { "Content-Type": "application/octet-stream", Accept } });

/** A result is never drawn on the calibration curve of another version. */
function current(answer) {
  if (answer.results.every(({ model }) => versions.get(model.id) === model.version)) return answer;
  throw new Refusal("The service's models have changed since this page opened. Reload the page.", answer);
}

const json = async (path, options = {}) => JSON.parse(await call(path, options));

async function call(path, options) {
  let request;
  while ((request = await send(path, options)).status === 401 && !isLaunched) {
    if (!settings?.takes_keys) throw new Refusal("This service takes no key. Open it from a chart in the EHR.");
    key = await askForKey(hasKey());
  }
  if (request.status === 200) return request.response;
  if (!request.getResponseHeader("Content-Type")?.includes("problem+json")) {
    throw new Refusal(`The service answered with HTTP status ${request.status}.`);
  }
  const details = JSON.parse(options.as === "blob" ? await request.response.text() : request.response);
  throw new Refusal(details.detail, details);
}

// XMLHttpRequest, because fetch does not report how much of an upload has gone.
function send(path, { body = null, headers = {}, as = "text", signal, timeout = 0, onSent }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(body === null ? "GET" : "POST", path);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    if (hasKey()) request.setRequestHeader("Authorization", `Bearer ${key}`);
    Object.assign(request, { responseType: as, timeout });
    if (onSent) request.upload.onprogress = (event) => onSent(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = request.ontimeout = () => reject(new Refusal("The service did not answer."));
    request.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
