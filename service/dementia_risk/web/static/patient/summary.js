// What is read in the first ten seconds: the service's summary, word for word.

import { bandBadge, bandOf } from "../bands.js";
import { titleOf } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { iconArray } from "../figures/icon-array.js";
import { textsOf } from "../words.js";
import { context, findingList, otherHorizon } from "./estimates.js";

/** `lead` is the `{model, result}` that the summary names, if it names one. `rows` end the card. */
export function summaryCard(summary, lead, rows) {
  return h(
    "div.card.summary",
    { "data-state": summary.state },
    lead ? leadingRisk(summary, lead) : h("h2.verdict", summary.headline),
    h(
      "div.reading",
      h("div.findings", h("h3", "Findings"), findingList(summary.findings, lead)),
      h("div.next-steps", h("h3", "Next steps"), bullets("steps", textsOf(summary.next_steps))),
    ),
    rows,
  );
}

function leadingRisk({ headline }, { model, result, siblings }) {
  return h(
    "div.figure-row",
    h(
      "div",
      h("div.outcome", h("h2", result.outcome), bandBadge(model, result)),
      h("p.risk", headline),
      h("p.by", titleOf(model)),
      context(result),
      siblings.map((pair) => h("p.context", otherHorizon(pair))),
    ),
    iconArray(result, bandOf(result)),
  );
}
