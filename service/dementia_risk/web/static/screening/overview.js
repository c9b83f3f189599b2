// A scored list at a glance: who needs attention, the spread of risks, and why rows were not scored.

import { badge, bandOf, BANDS } from "../bands.js";
import { groupBy } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { distribution } from "../figures/distribution.js";
import { count, numberOf, percent, plural, provisos, reasonsOf } from "../words.js";

const MOST_REASONS = 5;
const MOST_COLUMNS = 12;

export function overview(model, worklist, ignoredColumns) {
  const { scored, advised, unscored } = worklist.rows;
  const total = scored.length + unscored.length;
  const tally = (name, rows) =>
    h("tr", h("th", { scope: "row" }, name), h("td", h("b", count(rows))), h("td", percent(rows / total, 0)));
  const inBand = groupBy(scored, bandOf);
  const bands = model.bands ? Object.keys(BANDS).filter((band) => band !== "none" || inBand.has(band)) : [];
  const more = ignoredColumns.length - MOST_COLUMNS;
  const ignored = `Ignored columns: ${ignoredColumns.slice(0, MOST_COLUMNS).join(", ")}${more > 0 ? ` and ${more} more` : ""}.`;
  const cautions = [...commonWarnings(scored), ...(ignoredColumns.length ? [ignored] : [])];
  return [
    advised.length > 0 &&
      h(
        "div.notice.advice",
        h("h2", `${plural(advised.length, "patient")} with advice`),
        h(
          "p",
          "It stands whatever the risk, and even if the row was not scored. ",
          h("button.link", { onclick: () => worklist.open("advised") }, "Show them"),
        ),
      ),
    h(
      "div.overview",
      h(
        "div.card",
        h("h2", model.outcome.description),
        provisos(model).map((text) => h("p.flag", text)),
        h(
          "table.tally",
          bands.length
            ? bands.map((band) => tally(badge(band), inBand.get(band)?.length ?? 0))
            : tally("Scored", scored.length),
          tally("Not scored", unscored.length),
        ),
      ),
      scored.length > 0 &&
        h("div.card.wide", h("h2", "Distribution"), distribution(model, scored.map(numberOf))),
      unscored.length > 0 && h("div.card", h("h2", "Why rows were not scored"), reasons(unscored)),
    ),
    cautions.length > 0 &&
      h("div.card.list-cautions", h("h2", "Read with care"), bullets("cautions", cautions)),
  ];
}

function reasons(unscored) {
  const all = [...groupBy(unscored.flatMap(reasonsOf), ({ text }) => text)];
  const row = ([text, own]) => h("tr", h("th", { scope: "row" }, text), h("td", h("b", count(own.length))));
  return [
    h(
      "table.tally.reasons",
      all
        .sort((a, b) => b[1].length - a[1].length)
        .slice(0, MOST_REASONS)
        .map(row),
    ),
    all.length > MOST_REASONS &&
      h("p.note", `${plural(all.length - MOST_REASONS, "rarer reason")} under “Not scored”.`),
  ];
}

/** The service's warnings, each once, with the number of rows where it does not concern them all. */
function commonWarnings(scored) {
  const findings = scored.flatMap((row) => row.findings);
  return [...groupBy(findings, ({ text }) => text)].map(([text, { length }]) =>
    length < scored.length ? `${text} (${plural(length, "row")})` : text,
  );
}
