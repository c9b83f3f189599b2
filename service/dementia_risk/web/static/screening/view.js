// The screening view's steps: open a list, confirm its match, and work through its answers.

import { groupBy, readsVisits } from "../catalogue.js";
import { byId, fill, h, problem, progress, takeFiles } from "../dom.js";
import { Latest } from "../latest.js";
import { count, plural } from "../words.js";
import { OpenedRow } from "./corrections.js";
import { Download } from "./download.js";
import { instructions } from "./instructions.js";
import { List } from "./list.js";
import { MatchStep } from "./match.js";
import { overview } from "./overview.js";
import { Rows } from "./rows.js";
import { nextTurn } from "./turns.js";
import { Worklist } from "./worklist.js";

const ROWS_BETWEEN_REPORTS = 500;
const SAVED_MATCH = /\.ya?ml$/i;

/** `patient` is the patient view's `openRow` and `closeRow`. */
export class ScreeningView {
  #latest = new Latest();
  #download = new Download(byId("download-status"));
  #list = null;
  #match = null;
  // Once the list is assessed: its `rows`, the `worklist`, and the overview's `notes` and `cards`.
  #shown = null;
  // The row that was last opened, with the corrections that the worklist shows for it.
  #opened = null;
  // Settles once no correction from the worklist is under way.
  #corrected = null;

  constructor(models, patient) {
    Object.assign(this, { models: models.filter((model) => !readsVisits(model)), patient });
    if (this.models.length === 0) {
      byId("list-model").closest(".actions").hidden = true;
      fill(byId("list"), h("p.card", "These models read charts, and so cannot assess a list."));
      return;
    }
    const options = (own) => own.map((model) => h("option", { value: model.id }, model.title));
    const groups = [...groupBy(this.models, (model) => model.question)];
    fill(
      byId("list-model"),
      h("option", { value: "" }, "All models"),
      groups.map(([label, own]) => h("optgroup", { label }, options(own))),
    );
    byId("list-model").onchange = () => this.#showMatch();
    byId("change-match").onclick = () => this.#showMatch();
    byId("download").onclick = () => this.#download.start(this.#list, "xlsx");
    byId("download-csv").onclick = () => this.#download.start(this.#list, "csv");
    takeFiles(byId("open-list"), byId("list-file"), (file) => this.#open(file));
    addEventListener("hashchange", () => location.hash === "#screening" && this.#catchUp());
    this.#showMatch();
  }

  #open(file) {
    if (this.#list && SAVED_MATCH.test(file.name)) {
      this.#showMatch();
      return this.#match.useSaved(file);
    }
    this.#match?.cancel();
    this.#list = new List(file);
    this.#match = new MatchStep(this.#list, (targets) => this.#assess(targets));
    this.#showMatch();
  }

  /** Leaves whatever step was shown, so that no answer stays beside another file, match or model. */
  #begin(...cards) {
    this.#latest.cancel();
    this.#download.cancel();
    this.#shown = this.#corrected = null;
    this.#closeRow();
    byId("list-actions").hidden = true;
    byId("list-facts").textContent = this.#list?.name ?? "The list is assessed and not stored.";
    fill(byId("list"), cards);
  }

  #showMatch() {
    const chosen = byId("list-model").value;
    const models = this.models.filter(({ id }) => !chosen || id === chosen);
    if (!this.#list) return this.#begin(instructions(models));
    this.#list.models = models;
    this.#begin(this.#match.element);
    this.#match.propose();
  }

  #assess(targets) {
    const rows = new Rows(this.#list.models);
    const waiting = progress("Assessing the list…");
    const [text, bar] = waiting.querySelectorAll("span, progress");
    const onRow = (row, total) => {
      rows.put(row);
      if (row.row % ROWS_BETWEEN_REPORTS > 0) return;
      bar.value = row.row / total;
      text.textContent = `Assessed ${count(row.row)} of ${count(total)}…`;
    };
    const onFailed = ({ message }) => {
      const again = h("button.link", { onclick: () => this.#assess(targets) }, "Try again");
      this.#begin(problem("The list could not be assessed", message, " ", again), this.#match.element);
    };
    waiting.append(h("button", { onclick: () => this.#showMatch() }, "Cancel"));
    this.#begin(waiting);
    const job = async (signal) => {
      const { match } = await this.#list.assess(signal, onRow);
      rows.findCommon();
      const worklist = this.#worklistOf(rows, targets);
      await worklist.start();
      await nextTurn();
      return { rows, worklist, notes: match.notes };
    };
    this.#latest.run(job, (assessed) => this.#showRows(assessed), onFailed);
  }

  #worklistOf(rows, targets) {
    return new Worklist(rows, {
      list: this.#list,
      labelOf: (input) => targets.get(input)?.label ?? input,
      open: (row) => this.#openRow(row),
      correct: ({ number }, texts) => {
        if (number === this.#opened?.number) this.#closeRow();
        const correction = this.#correct(number, texts);
        this.#corrected = Promise.allSettled([this.#corrected, correction]);
        return correction;
      },
    });
  }

  #showRows({ rows, worklist, notes }) {
    this.#shown = { rows, worklist, notes, cards: h("div.stack", { tabindex: -1 }) };
    this.#showOverview();
    byId("list-actions").hidden = false;
    fill(byId("list"), this.#shown.cards, worklist.element);
    this.#shown.cards.focus({ preventScroll: true });
  }

  #showOverview() {
    const { rows, notes, cards } = this.#shown;
    const { name, sheet, correctedRows } = this.#list;
    const corrected = correctedRows > 0 && `${count(correctedRows)} corrected`;
    const facts = [name, sheet, plural(rows.all.length, "row"), corrected];
    byId("list-facts").textContent = facts.filter(Boolean).join(" · ");
    fill(cards, overview(rows, notes));
  }

  /** Waits for corrections, which an entry in a row that was opened without them would undo. */
  async #openRow({ number }) {
    const shown = this.#shown;
    await this.#corrected;
    if (shown !== this.#shown || location.hash !== "#screening") return;
    const row = shown.rows.all[number - 1];
    this.#opened = { number: row.number, before: JSON.stringify(this.#list.correctionsOf(row.number)) };
    this.patient.openRow(new OpenedRow(this.#list, row));
  }

  #closeRow() {
    this.#opened = null;
    this.patient.closeRow();
  }

  /** A correction is kept only once the service has assessed the row with it. */
  async #correct(number, texts) {
    const [list, shown] = [this.#list, this.#shown];
    const { row } = await list.assessRow(number, texts);
    if (shown !== this.#shown) return;
    list.correct(number, texts);
    this.#download.cancel(); // One that is under way lacks this correction.
    this.#replaceRow(row);
  }

  #replaceRow(row) {
    const { rows, worklist } = this.#shown;
    rows.put(row);
    rows.findCommon();
    worklist.refresh(row.row);
    this.#showOverview();
  }

  /** Brings into the worklist what was entered in the patient view. */
  #catchUp() {
    const opened = this.#opened;
    if (!opened) return;
    const texts = this.#list.correctionsOf(opened.number);
    if (JSON.stringify(texts) === opened.before) return;
    const { element } = this.#shown.worklist;
    element.inert = true; // The row's old answer must not be opened meanwhile.
    opened.before = null; // Until the reply comes, the worklist is behind whatever is entered.
    this.#download.cancel();
    this.#latest.run(
      (signal) => this.#list.assessRow(opened.number, texts, signal),
      ({ row }) => {
        opened.before = JSON.stringify(texts);
        element.inert = false;
        this.#replaceRow(row);
      },
      ({ message }) => this.#begin(problem("The worklist could not be updated", message), this.#match.element),
    );
  }
}
