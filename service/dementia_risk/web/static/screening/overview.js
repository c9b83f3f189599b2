// An assessed list at a glance: who needs attention, the spread of risks, and why rows have no answer.

import { badge, BANDS } from "../bands.js";
import { groupBy } from "../catalogue.js";
import { bullets, h } from "../dom.js";
import { distribution } from "../figures/distribution.js";
import { count, percent, plural, provisos } from "../words.js";
import { GROUPS } from "./rows.js";

/** The cards above the worklist. `notes` are the service's, on how it read the list. */
export function overview(rows, notes) {
  const byGroup = groupBy(rows.all, ({ group }) => group);
  const inGroup = (group) => byGroup.get(group) ?? [];
  const byBand = groupBy(inGroup("risk"), ({ band }) => band ?? "none");
  const byReason = [...groupBy(inGroup("not_assessed"), ({ reason }) => reason).values()];
  const states = Object.entries(GROUPS).map(([group, name]) => [name, inGroup(group)]);
  const bands = Object.keys(BANDS)
    .filter((band) => byBand.has(band))
    .map((band) => [badge(band), byBand.get(band)]);
  const reasons = byReason.sort((a, b) => b.length - a.length).map((own) => [own[0].headline, own]);
  const cautions = bullets("cautions", [...notes, ...cautionsOn(rows)]);
  return [
    h(
      "div.overview",
      tally("Answers", "states", states, rows),
      tally("Estimated, by band", "bands", bands, rows),
      tally("Rows with no answer", "reasons", reasons, rows),
      spread(rows.models, inGroup("risk")),
    ),
    cautions && h("div.card.list-cautions", h("h2", "Read with care"), cautions),
  ];
}

/** A card that counts rows. Each of `lines` is a name and the rows that it stands for. */
function tally(title, kind, lines, { all }) {
  const line = ([name, { length }]) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      h("td", h("b", count(length))),
      h("td", percent(length / all.length, 0)),
    );
  return lines.length > 0 && h("div.card", h("h2", title), h(`table.tally.${kind}`, lines.map(line)));
}

function cautionsOn(rows) {
  const [model, ...others] = rows.models;
  const ofModel = others.length === 0 ? [...provisos(model), ...model.cautions] : [];
  const common = [...rows.common].filter(([{ text }]) => !ofModel.includes(text));
  return [...ofModel, ...common.map(([{ text }, own]) => `${text} (${plural(own, "row")})`)];
}

/** Figures share an axis only when one model gave them all. */
function spread([model, ...others], estimated) {
  if (others.length > 0 || estimated.length === 0) return null;
  const values = estimated.map(({ value }) => value);
  return h("div.card.wide", h("h2", model.outcome.description), distribution(model, values));
}
