// How numbers and values are put to a clinician.

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const figure = (number) => String(Number(number.toPrecision(4))).replace("-", "−");
export const percent = (share, digits = 1) => `${(share * 100).toFixed(digits)}%`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/** For the middle of a sentence; "MMSE" and "MoCA" keep their capitals. */
export const lower = (text) => text.replace(/^\p{Lu}(?=\p{Ll}+(\s|$))/u, (letter) => letter.toLowerCase());

/** People out of 100, for a rate that has no band. It never rounds to none or all. */
function people(risk) {
  if (risk < 0.0005) return "under 0.1";
  return risk >= 0.995 ? "over 99" : (risk * 100).toFixed(risk < 0.0095 ? 1 : 0);
}

export const inHundred = (risk) => `${people(risk)} in 100`;

export const bounds = ({ low, high }) =>
  low == null ? "" : ` (95% interval ${people(low)} to ${people(high)})`;

export const withUnit = (text, unit) => (unit ? `${text} ${unit}` : text);

export const isRisk = (model) => model.outcome.kind === "risk";

/** A result's number, or undefined for a refusal. */
export const numberOf = (result) => result.probability ?? result.estimate;

const amount = (model, number) => withUnit(figure(number), model.outcome.unit);

/** A scored result's number in words. A risk is worded by the service, so that it agrees with its band. */
export const figureOf = (model, result) => result.figure ?? amount(model, result.estimate);

/** The findings that say why a result has no number. They come before its warnings. */
export const reasonsOf = ({ findings, errors }) => findings.slice(0, errors.length);

export const textsOf = (findings) => findings.map(({ text }) => text);

export function interval(model, { interval: { low, high } }) {
  const coverage = model.outcome.interval_coverage;
  return `${coverage ? `${percent(coverage, 0)} ` : ""}interval ${figure(low)} to ${amount(model, high)}`;
}

export const horizon = ({ horizon_years: years }) =>
  years == null ? "now" : `within ${plural(years, "year")}`;

/** A number on the scale of contributions: percentage points for a risk. */
export const points = (model, number, digits = 1) =>
  isRisk(model) ? (number * 100).toFixed(digits) : figure(number);

export function signedPoints(model, number, digits) {
  const size = points(model, Math.abs(number), digits);
  return Number(size) === 0 ? size : `${number < 0 ? "−" : "+"}${size}`;
}

/** A measurement as it would be written down. Converting its unit leaves digits that were never measured. */
export function measured(number) {
  if (Number(number.toFixed(2)) === number) return String(number);
  return Math.abs(number) >= 100 ? number.toFixed(0) : String(Number(number.toPrecision(3)));
}

/** An input's value, with its unit. */
export function valueText(rule, value) {
  if (value == null) return "not given";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? withUnit(measured(value), rule.unit) : value;
}

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** FHIR dates may lack the day or the month, and no time zone may move them. */
export function dateText(date) {
  const [, year, month, day] = date.match(/^(\d{4})-(\d\d)(?:-(\d\d))?/) ?? [null, date];
  return [day && Number(day), MONTHS[month - 1], year].filter(Boolean).join(" ");
}

/** The date where the reader is. */
export function today() {
  const now = new Date();
  return dateText(new Date(now - now.getTimezoneOffset() * 60_000).toISOString());
}

/** What must be said wherever a model is named. */
export function provisos(model) {
  const said = [];
  if (!model.clinical_use) said.push("Not meant for clinical use.");
  if (model.data.simulated) said.push("Trained on simulated data.");
  return said;
}

export const VALIDATION = {
  internal: "Internally validated",
  external: "Externally validated",
  published: "Published score",
};

export const threshold = ({ risk }) => `${figure(risk * 100)}%`;
