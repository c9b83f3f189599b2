// What is read in the first ten seconds: the service's summary, word for word.
// The state bar repeats the parts that are marked `data-brief`.

import { bandBadge, bandOf } from "../bands.js";
import { titleOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { iconArray } from "../figures/icon-array.js";
import { textsOf } from "../words.js";
import { averageOf, takenAsNo } from "./estimates.js";
import { handoutButton } from "./handout.js";

// A figure would mislead if it were read without these findings, so they stand directly under it.
const ALERTS = [
  "higher_band",
  "out_of_range",
  "unseen_value",
  "invalid_value",
  "implausible_value",
  "bmi_disagrees",
  "depression_disagrees",
  "simulated_data",
];

/** A model's standing cautions, which are shown under "How far to trust it". */
export const isCaution = ({ code }) => code === "caution";

/** The first card. `lead` is the `{model, result}` that the summary names, if it names one. */
export function summaryCard({ summary, handout, form }, lead) {
  const alerts = lead ? summary.findings.filter(({ code }) => ALERTS.includes(code)) : [];
  // One next step names all the missing inputs, which a line for each would only bury.
  const isElsewhere = (found) =>
    alerts.includes(found) || found.code === "missing_input" || (lead && isCaution(found));
  const others = summary.findings.filter((found) => !isElsewhere(found));
  const reasons = summary.reason === "no_model" ? inBrief(others, form.flags) : others;
  const findings = bullets("found", [...textsOf(reasons), ...takenAsNo(lead)]);
  const steps = h(
    "div.next-steps",
    h("h3", "What to do next"),
    bullets("steps", textsOf(summary.next_steps)),
  );
  // Where the findings are the reason for the headline, they come before the steps.
  const stepsComeFirst = lead || summary.reason === "inputs_missing";
  const parts = stepsComeFirst
    ? [steps, findings && h("div.findings", h("h3", "Bear in mind"), findings)]
    : [findings && h("div.findings", h("h3", "Why"), findings), steps];
  return h(
    "div.card.summary",
    { "data-state": summary.state },
    lead
      ? leadingRisk(summary, lead, alerts)
      : h("h2.verdict", { "data-brief": "headline" }, summary.headline),
    h("div.reading", parts),
    handout && h("div.actions", handoutButton(handout, lead?.result)),
  );
}

/** Where several models refuse one value, its field's flag stands for them. A fold has each one's reason. */
function inBrief(findings, flags) {
  const brief = (found) => {
    const isAlike = ({ code, input }) => code === found.code && input === found.input;
    return (findings.filter(isAlike).length > 1 && flags.find(isAlike)) || found;
  };
  return [...new Set(findings.map(brief))];
}

function leadingRisk({ headline, findings }, { model, result }, alerts) {
  const badge = bandBadge(model, result);
  const isTheAverage = findings.some(({ code }) => code === "population_average");
  const alert = ({ text }) => h("li", { "data-brief": "alert" }, text);
  return h(
    "div.figure-row",
    h(
      "div",
      h("h2.outcome", result.outcome),
      h(
        "div.headline",
        h("p.risk", { "data-brief": "headline" }, headline),
        badge && h("p", { "data-brief": "band" }, badge),
        isTheAverage && h("p", { "data-brief": "band" }, h("span.tag", "Population average")),
      ),
      !isTheAverage && averageOf(result),
      h("p.by", titleOf(model)),
      alerts.length > 0 && h("ul.alerts", alerts.map(alert)),
    ),
    iconArray(result, bandOf(result)),
  );
}
