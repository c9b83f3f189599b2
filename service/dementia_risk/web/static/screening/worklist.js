// The sortable worklist. One page of rows is in the document at a time, however long the list.

import { badge } from "../bands.js";
import { titleOf } from "../catalogue.js";
import { fill, h } from "../dom.js";
import { count, textsOf } from "../words.js";
import { cellsToCorrect } from "./corrections.js";
import { byPatient, byPriority, byValue, GROUPS, isFixable } from "./rows.js";
import { sortInTurns } from "./turns.js";

const PAGE_ROWS = 25;
const MOST_FINDINGS = 2;
const TABS = { all: "All", fixable: "To correct", ...GROUPS };
const COLUMNS = [
  { title: "Patient", compare: byPatient },
  { title: "Answer", compare: byPriority },
  { title: "Risk", compare: byValue, descending: true },
  { title: "Why, and what next" },
];

const isIn = (tab, row) => tab === "all" || row.group === tab || (tab === "fixable" && isFixable(row));

/** `actions` has the `list`, `labelOf(input)`, `open(row)` and `correct(row, texts)`. */
export class Worklist {
  #search = h("input", { type: "search", autocomplete: "off", spellcheck: "false" });
  #headings = COLUMNS.map((column) => this.#heading(column));
  #tabs = Object.keys(TABS).map((tab) => h("button", { "data-tab": tab, onclick: () => this.#select(tab) }));
  #body = h("tbody");
  #place = h("span", { role: "status" });
  #previous = h("button", { onclick: () => this.#turnTo(this.#page - 1) }, "Previous");
  #next = h("button", { onclick: () => this.#turnTo(this.#page + 1) }, "Next");
  #page = 0;
  #tab = "all";
  #sorting = null;
  // Row numbers, in order: all of them, and those that the tab and the search leave.
  #sorted = [];
  #found = [];

  constructor(rows, actions) {
    Object.assign(this, { rows, actions });
    // A search looks through the whole list, whichever tab was open.
    this.#search.oninput = () => this.#select("all");
    this.element = h(
      "div.card.worklist",
      h("div.toolbar", h("div.tabs", this.#tabs), h("label", "Find an id ", this.#search)),
      h("table.grid.stacked", { "aria-label": "Worklist" }, h("thead", h("tr", this.#headings)), this.#body),
      h("div.toolbar", this.#place, h("div.actions", this.#previous, this.#next)),
    );
  }

  /** Fills the worklist, in its first order. */
  start() {
    return this.#sortBy(COLUMNS[1]);
  }

  /** Shows a corrected row. It keeps its place until the next sort, so that its new answer is seen. */
  refresh(number) {
    this.#countTabs();
    const line = this.#body.querySelector(`[data-row="${number}"]`);
    if (!line) return;
    const [hadFocus, fresh] = [line.contains(document.activeElement), this.#line(number)];
    line.replaceWith(fresh);
    if (hadFocus) (fresh.querySelector("input") ?? fresh.querySelector("button")).focus();
  }

  #heading(column) {
    const button = h("button.sort", { onclick: () => this.#sortBy(column) }, column.title);
    return h("th", { scope: "col" }, column.compare ? button : column.title);
  }

  async #sortBy(column) {
    const isSame = column === this.#sorting?.column;
    const descending = isSame ? !this.#sorting.descending : Boolean(column.descending);
    const sorting = (this.#sorting = { column, descending });
    this.element.ariaBusy = "true";
    const sorted = await sortInTurns(this.rows.all, descending ? (a, b) => column.compare(b, a) : column.compare);
    if (sorting !== this.#sorting) return;
    COLUMNS.forEach((each, at) => {
      this.#headings[at].ariaSort = each === column ? (descending ? "descending" : "ascending") : null;
    });
    this.#sorted = sorted.map(({ number }) => number);
    this.#select(this.#tab);
    this.element.ariaBusy = "false";
  }

  #searchFilter() {
    const wanted = this.#search.value.trim().toLowerCase();
    return (row) => row.searched.includes(wanted);
  }

  #select(tab) {
    const isWanted = this.#searchFilter();
    this.#tab = tab;
    this.#found = this.#sorted.filter((number) => {
      const row = this.rows.all[number - 1];
      return isIn(tab, row) && isWanted(row);
    });
    this.#countTabs();
    this.#showPage(0);
  }

  #countTabs() {
    const counts = Object.fromEntries(Object.keys(TABS).map((tab) => [tab, 0]));
    for (const row of this.rows.all.filter(this.#searchFilter())) {
      counts.all++;
      counts[row.group]++;
      if (isFixable(row)) counts.fixable++;
    }
    for (const button of this.#tabs) {
      const { tab } = button.dataset;
      fill(button, `${TABS[tab]} `, h("b", count(counts[tab]))).ariaPressed = tab === this.#tab;
    }
  }

  #turnTo(page) {
    this.#showPage(page);
    this.element.scrollIntoView();
  }

  #showPage(page) {
    this.#page = page;
    const start = page * PAGE_ROWS;
    const lines = this.#found.slice(start, start + PAGE_ROWS).map((number) => this.#line(number));
    fill(this.#body, lines);
    const [first, last, all] = [start + 1, start + lines.length, this.#found.length].map(count);
    this.#place.textContent = lines.length ? `${first} to ${last} of ${all}` : "No rows";
    this.#previous.disabled = page === 0;
    this.#next.disabled = start + PAGE_ROWS >= this.#found.length;
  }

  #line(number) {
    const row = this.rows.all[number - 1];
    const lead = this.rows.models.find(({ id }) => id === row.lead);
    return h(
      "tr",
      { "data-row": number, "data-state": row.group },
      h("td", h("button.link", { onclick: () => this.actions.open(row) }, row.id || "(no id)")),
      h("td", h("p.answer", row.headline), lead && h("p.muted", titleOf(lead))),
      h("td", row.band && badge(row.band)),
      h("td.remarks", cellsToCorrect(row, this.actions), remarks(row, this.rows.common)),
    );
  }
}

/** The service's first findings and its first step. The rest are read by opening the row. */
function remarks({ group, findings, nextSteps, unreadable }, common) {
  const ofBadCells = findings.filter(({ input }) => input in unreadable);
  // What is said of most estimates stands above the worklist, and here would bury what is said of this one.
  const own = group === "risk" ? findings.filter((found) => !common.has(found)) : findings;
  const shown = [...new Set([...ofBadCells, ...own])].slice(0, MOST_FINDINGS);
  return [
    shown.length > 0 && h("p.muted", textsOf(shown).join(" ")),
    nextSteps.length > 0 && ofBadCells.length === 0 && h("p", h("b", "Next: "), nextSteps[0].text),
  ];
}
