// The step that confirms a list's sheet, id and columns. The service proposes; the user has the last word.

import { groupBy } from "../catalogue.js";
import { bullets, fill, h, problem, progress } from "../dom.js";
import { Latest } from "../latest.js";
import { count, plural } from "../words.js";
import { Choices, IGNORE } from "./choices.js";
import { columnRow, hasUnknownCodes, isTaken, select, targetsOf } from "./columns.js";
import { saveFile } from "./download.js";

const MORE_COLUMNS = 40;
const HEADINGS = ["Column", "Sample values", "Read as", "Why"];
const GROUPS = {
  asked: "Need your answer",
  likely: "Not read unless you say so",
  read: "Will be read",
  others: "Other columns",
};

/** Shows the match in `element`, and calls `onConfirmed` with the names that columns can be read as. */
export class MatchStep {
  element = h("div.match.stack");
  choices = new Choices();
  #latest = new Latest();
  #proposal = null;
  // A column stays in the group where it was first shown, so that nothing moves under the user's hand.
  #groups = new Map();
  #mostShown = { asked: MORE_COLUMNS, likely: MORE_COLUMNS, read: Infinity, others: MORE_COLUMNS };
  #savedMatch = h("input", { type: "file", accept: ".yaml,.yml,.json", hidden: true, id: "match-file" });

  constructor(list, onConfirmed) {
    Object.assign(this, { list, onConfirmed });
    this.#savedMatch.onchange = () => {
      const [file] = this.#savedMatch.files;
      this.#savedMatch.value = "";
      if (file) this.useSaved(file);
    };
  }

  /** Asks the service how it would read the list now. */
  propose() {
    this.#ask(
      (signal) => this.list.match(signal),
      (error) => this.#show(problem("The list could not be read", error.message, " ", this.#again()), false),
    );
  }

  cancel() {
    this.#latest.cancel();
  }

  /** Replaces the user's answers with those of a saved match. One that does not fit changes nothing. */
  useSaved(file) {
    const { list } = this;
    const job = async (signal) => {
      const proposal = await list.match(signal, { columns: await file.text(), sheet: "" });
      signal.throwIfAborted();
      this.choices = new Choices(proposal.match);
      this.#groups.clear();
      list.chooseSheet(proposal.match.sheet ?? "");
      list.columns = proposal.column_file;
      return proposal;
    };
    this.#ask(job, (error) => this.#show(problem("The saved match does not fit this list", error.message)));
  }

  /** Says what some columns hold. */
  choose(headers, input) {
    for (const header of headers) this.choices.choose(header, input, this.#sharers(input));
    this.#sendChoices();
  }

  /** Says what one of a column's codes means. */
  code({ header, input }, code, meaning) {
    if (!this.choices.of(header)) this.choices.choose(header, input, this.#sharers(input));
    this.choices.code(header, code, meaning);
    this.#sendChoices();
  }

  /** A yes or no may come from several columns, so naming one more must not drop the others. */
  #sharers(input) {
    if (this.targets.get(input)?.type !== "boolean") return [];
    const own = this.#proposal.match.columns.filter((column) => column.input === input && isTaken(column));
    return own.map(({ header }) => header);
  }

  #chooseSheet(sheet) {
    this.list.chooseSheet(sheet);
    this.choices = new Choices();
    this.#groups.clear();
    this.#sendChoices();
  }

  #sendChoices() {
    this.list.columns = this.choices.toFile();
    this.propose();
  }

  #again() {
    return h("button.link", { onclick: () => this.propose() }, "Try again");
  }

  #ask(job, onFailed) {
    this.element.ariaBusy = "true";
    if (!this.#proposal) fill(this.element, progress("Reading the list…"));
    for (const button of this.element.querySelectorAll(".confirm button")) button.disabled = true;
    const onProposal = (proposal) => {
      this.#proposal = proposal;
      this.targets = targetsOf(proposal);
      this.list.sheet = proposal.match.sheet ?? "";
      this.list.inputNames = proposal.inputs.map(({ name }) => name);
      this.#show();
    };
    this.#latest.run(job, onProposal, onFailed);
  }

  /** Draws the step again, and leaves the focus on the control that had it. */
  #show(failure = null, isCurrent = true) {
    const focused = this.element.contains(document.activeElement) && document.activeElement.ariaLabel;
    const cards = this.#proposal && [this.#headCard(isCurrent), this.#columnCards()];
    fill(this.element, failure, cards, this.#savedMatch).ariaBusy = "false";
    const controls = [...this.element.querySelectorAll("select")];
    controls.find(({ ariaLabel }) => ariaLabel === focused)?.focus({ preventScroll: true });
  }

  #headCard(isCurrent) {
    const { match, ready, column_file: columnFile } = this.#proposal;
    const hasColumns = match.columns.length > 0;
    const save = () => saveFile(new Blob([columnFile]), `${this.list.stem}-match.yaml`);
    const confirm = () => this.onConfirmed(this.targets);
    return h(
      "section.card",
      { "aria-label": "Check the match" },
      h(
        "div.card-head",
        h("div", h("h2", "Check how the list will be read"), h("p", { role: "status" }, this.#status())),
        h(
          "div.actions.confirm",
          h("button", { onclick: () => this.#savedMatch.click() }, "Use a saved match…"),
          h("button", { onclick: save, disabled: !hasColumns || !isCurrent }, "Save this match"),
          h("button.primary", { onclick: confirm, disabled: !ready || !isCurrent }, "Assess the list"),
        ),
      ),
      h("div.settings", match.sheets.length > 1 && this.#sheetChoice(), hasColumns && this.#idChoice()),
      hasColumns && bullets("cautions", match.notes),
    );
  }

  #status() {
    const { match, ready } = this.#proposal;
    const headersOf = (columns) => new Set(columns.map(({ header }) => header)).size;
    const asked = headersOf(match.columns.filter(isInQuestion));
    if (match.columns.length === 0) return "Choose the sheet that holds the patients.";
    if (asked > 0) return `${plural(asked, "column")} below ${asked > 1 ? "need" : "needs"} your answer.`;
    if (!ready) return "No column gives an input yet. Say below which columns hold age, sex and the rest.";
    const read = plural(headersOf(match.columns.filter(isTaken)), "column");
    return `${read} will be read. Change any that is wrong.`;
  }

  #sheetChoice() {
    const { sheet, sheets } = this.#proposal.match;
    const options = [...(sheet ? [] : [["", "Choose…"]]), ...sheets.map((name) => [name, name])];
    const choice = select("Sheet", options, sheet, (name) => this.#chooseSheet(name));
    return h("label", "Sheet", choice);
  }

  #idChoice() {
    const { id, columns } = this.#proposal.match;
    const headers = [...new Set(columns.map(({ header }) => header))];
    const options = [...(id ? [] : [["", "None: number the rows"]]), ...headers.map((name) => [name, name])];
    const choice = select("Patient id", options, id, (header) => this.choose([header], "id"));
    return h("label", "Patient id", choice);
  }

  #columnCards() {
    // A column that feeds several inputs is shown once, by the entry that asks most of the user.
    const entries = groupBy(this.#proposal.match.columns, ({ header }) => header).values();
    const columns = [...entries].map((own) => own.find((each) => each.needs_answer) ?? own[0]);
    for (const column of columns) {
      if (isInQuestion(column)) this.#placeAsked(column.header);
      else if (!this.#groups.has(column.header)) this.#groups.set(column.header, groupOf(column));
    }
    const byGroup = groupBy(columns, ({ header }) => this.#groups.get(header));
    return Object.keys(GROUPS).map((group) => byGroup.has(group) && this.#card(group, byGroup.get(group)));
  }

  #placeAsked(header) {
    if (!this.#groups.has(header) || !this.choices.of(header)) this.#groups.set(header, "asked");
  }

  #card(group, columns) {
    const shown = columns.slice(0, this.#mostShown[group]);
    const hidden = columns.length - shown.length;
    const open = columns.filter((column) => column.needs_answer).map(({ header }) => header);
    const showMore = () => {
      this.#mostShown[group] = shown.length + MORE_COLUMNS;
      this.#show();
    };
    const headings = HEADINGS.map((title) => h("th", { scope: "col" }, title));
    const rows = shown.map((column) => columnRow(column, this));
    return h(
      `section.card.columns.${group}`,
      { "aria-label": GROUPS[group] },
      h(
        "div.card-head",
        h("h2", GROUPS[group], " ", h("span.muted", count(columns.length))),
        open.length > 1 &&
          h("button", { onclick: () => this.choose(open, IGNORE) }, `Leave out these ${count(open.length)}`),
      ),
      open.length > 0 && h("p.muted", "A column that is left out is not read, even for signs of dementia."),
      h("table.grid.stacked", h("thead", h("tr", headings)), h("tbody", rows)),
      hidden > 0 && h("button.link", { onclick: showMore }, `Show more of the other ${count(hidden)}`),
    );
  }
}

const isInQuestion = (column) => column.needs_answer || hasUnknownCodes(column);

function groupOf(column) {
  if (isTaken(column)) return "read";
  return column.certainty === "likely" ? "likely" : "others";
}
