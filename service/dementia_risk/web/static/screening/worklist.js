// The sortable worklist. One page of rows is in the document at a time, however long the list.

import { bandBadge } from "../bands.js";
import { fill, h } from "../dom.js";
import { isBeyondCurve } from "../figures/calibration.js";
import * as words from "../words.js";

const PAGE_ROWS = 25;
const TABS = { scored: "Scored", advised: "With advice", unscored: "Not scored" };
const STATUSES = { invalid: "Invalid value", ineligible: "Not eligible", insufficient_data: "Missing input" };
const collator = new Intl.Collator("en", { numeric: true });

const idOf = (row) => String(row.id ?? "");

export class Worklist {
  #search = h("input", {
    type: "search",
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => this.#arrange(),
  });
  #head = h("thead");
  #body = h("tbody");
  #place = h("span", { role: "status" });
  #previous = h("button", { onclick: () => this.#turnTo(this.#page - 1) }, "Previous");
  #next = h("button", { onclick: () => this.#turnTo(this.#page + 1) }, "Next");
  #page = 0;

  constructor(model, results, openRow) {
    this.rows = {
      scored: results.filter(({ status }) => status === "scored"),
      advised: results.filter(({ advice }) => advice.length > 0),
      unscored: results.filter(({ status }) => status !== "scored"),
    };
    this.columns = columnsOf(model, openRow);
    const tab = ([name, label]) =>
      h(
        "button",
        { "data-tab": name, onclick: () => this.#select(name) },
        `${label} `,
        h("b", words.count(this.rows[name].length)),
      );
    this.tabs = Object.entries(TABS).map(tab);
    this.element = h(
      "div.card.worklist",
      h("div.toolbar", h("div.tabs", this.tabs), h("label", "Find an id ", this.#search)),
      h("table.grid", { "aria-label": "Worklist" }, this.#head, this.#body),
      h("div.toolbar", this.#place, h("div.actions", this.#previous, this.#next)),
    );
    this.#select(this.rows.scored.length ? "scored" : "unscored");
  }

  open(tab) {
    this.#select(tab);
    this.tabs.find((button) => button.dataset.tab === tab).focus();
  }

  #select(tab) {
    this.tab = tab;
    for (const button of this.tabs) button.ariaPressed = button.dataset.tab === tab;
    const heading = (column) =>
      h(
        "th",
        { scope: "col" },
        column.compare
          ? h("button.sort", { onclick: () => this.#sortBy(column) }, column.title)
          : column.title,
      );
    fill(this.#head, h("tr", this.columns[tab].map(heading)));
    this.sorting = null;
    this.#sortBy(this.columns[tab][1]);
  }

  #sortBy(column) {
    const descending =
      column === this.sorting?.column ? !this.sorting.descending : Boolean(column.descending);
    this.sorting = { column, descending };
    this.columns[this.tab].forEach((each, at) => {
      this.#head.rows[0].cells[at].ariaSort =
        each === column ? (descending ? "descending" : "ascending") : null;
    });
    this.sorted = this.rows[this.tab].toSorted((a, b) =>
      descending ? column.compare(b, a) : column.compare(a, b),
    );
    this.#arrange();
  }

  #arrange() {
    const wanted = this.#search.value.trim().toLowerCase();
    this.found = wanted ? this.sorted.filter((row) => idOf(row).toLowerCase().includes(wanted)) : this.sorted;
    this.#showPage(0);
  }

  #turnTo(page) {
    this.#showPage(page);
    this.element.scrollIntoView();
  }

  #showPage(page) {
    this.#page = page;
    const start = page * PAGE_ROWS;
    const rows = this.found.slice(start, start + PAGE_ROWS);
    fill(
      this.#body,
      rows.map((row) =>
        h(
          "tr",
          this.columns[this.tab].map(({ cell }) => h("td", cell(row))),
        ),
      ),
    );
    const [first, last, all] = [start + 1, start + rows.length, this.found.length].map(words.count);
    this.#place.textContent = rows.length ? `${first} to ${last} of ${all}` : "No rows";
    this.#previous.disabled = page === 0;
    this.#next.disabled = start + PAGE_ROWS >= this.found.length;
  }
}

/** Each tab's columns; the second is the one it is first sorted by. */
function columnsOf(model, openRow) {
  const by = (key) => (a, b) => Number(key(a) > key(b)) - Number(key(a) < key(b));
  const rules = new Map(model.inputs.map((rule) => [rule.name, rule]));
  const id = {
    title: "Patient",
    compare: (a, b) => collator.compare(idOf(a), idOf(b)),
    cell: (row) => h("button.link", { onclick: () => openRow(row) }, idOf(row).trim() || "(no id)"),
  };
  const number = {
    title: words.isRisk(model) ? "Risk" : "Estimate",
    descending: true,
    compare: by((row) => words.numberOf(row) ?? -Infinity),
    cell: (row) => (row.errors ? STATUSES[row.status] : h("b", words.figureOf(model, row))),
  };
  const band = { title: "Band", cell: (row) => bandBadge(model, row) };
  const observed = {
    title: "Observed at this risk",
    cell: ({ calibration: seen, probability }) =>
      isBeyondCurve(model.calibration, probability)
        ? "Too rare to check"
        : words.inHundred(seen.observed) + words.bounds(seen),
  };
  const contributors = {
    title: "Raised most by",
    cell: (row) =>
      row.contributions
        .filter((part) => words.numberOf(part) > 0)
        .slice(0, 2)
        .map(({ input, value }) => `${rules.get(input).label}: ${words.valueText(rules.get(input), value)}`)
        .join(" · "),
  };
  const flag = {
    title: "Advice",
    descending: true,
    compare: by((row) => row.advice.length),
    cell: (row) => row.advice.length > 0 && h("span.flag", "Has advice"),
  };
  const advice = { title: "Advice", cell: (row) => row.advice.join(" ") };
  const status = { title: "Status", compare: by((row) => row.status), cell: (row) => STATUSES[row.status] };
  const reason = { title: "Reason", cell: (row) => words.textsOf(words.reasonsOf(row)).join(" ") };
  return {
    scored: [id, number, model.bands && band, model.calibration && observed, contributors, flag].filter(
      Boolean,
    ),
    advised: [id, number, advice],
    unscored: [id, status, reason, flag],
  };
}
