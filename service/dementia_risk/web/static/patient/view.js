// The patient view's state: what was entered, the chart, and the one assessment that matches them.

import { assess } from "../api.js";
import { BANDS } from "../bands.js";
import { byId, fill, h, problem, progress, takeFiles } from "../dom.js";
import { Latest } from "../latest.js";
import { reasonsOf, textsOf } from "../words.js";
import { identity, incompleteNotice, readChartFile, sharedReadings } from "./chart.js";
import { Form } from "./form.js";
import { closeHandout } from "./handout.js";
import { adviceNotice, resultCards, toCorrect, welcome } from "./results.js";
import { Typing } from "./typing.js";

const invalidIn = (result) => (result.status === "invalid" ? reasonsOf(result) : []);

/** One patient at a time: typed in, from a chart, or from a row of a list. */
export class PatientView {
  #typing = new Typing();
  #latest = new Latest();
  #results = byId("results");

  constructor(models, patientInputs, layout) {
    this.models = models;
    this.form = new Form(byId("fields"), { models, patientInputs, layout }, (name, value, isHalfTyped) => {
      if (value === undefined) this.entered.delete(name);
      else this.entered.set(name, value);
      this.#typing.edited(isHalfTyped ? [name, this.form.inputOf(name)] : []);
      this.#update();
    });
    byId("inputs").onsubmit = (event) => event.preventDefault();
    byId("inputs").addEventListener("focusout", () => this.#typing.finish());
    byId("inputs").addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.#typing.finish();
    });
    byId("as-of").onchange = byId("complete").onchange = () => this.#readAgain();
    byId("as-of").onblur = () => this.#showDay();
    byId("print").onclick = () => print();
    byId("skip").onclick = () => this.#results.focus();
    this.#clear();
  }

  allowOtherPatients() {
    takeFiles(byId("open-chart"), byId("chart-file"), (file) => this.#openFile(file));
    byId("new-patient").onclick = () => {
      this.#clear();
      scrollTo(0, 0);
    };
  }

  showChart(chart) {
    this.#begin(identity(chart), chart);
    this.#update();
  }

  #openFile(file) {
    this.#clear();
    this.#show(progress("Reading the chart…"));
    // Entries made now would belong to nobody.
    byId("inputs").inert = true;
    this.#latest.run(
      () => readChartFile(file),
      (chart) => this.showChart(chart),
      (error) => {
        this.#clear();
        this.#show(problem("The chart could not be read", error.message), welcome(this));
      },
    );
  }

  /** Shows a list's `OpenedRow`, which assesses the patient and keeps what is entered. */
  openRow(row) {
    this.#begin(row, null, new Map(Object.entries(row.inputs)));
    this.row = row;
    // A list has one cell for an input, and none for the entries that stand for it.
    for (const { rule } of this.form.entries) this.form.fields.get(rule.name).element.hidden = true;
    this.#update();
    this.#results.focus({ preventScroll: true });
  }

  /** Leaves a list's row, if one is shown, since the list has changed. */
  closeRow() {
    if (this.row) this.#clear();
  }

  /** Assesses the patient as entered, or as a what-if changes them. */
  assess(changes, options) {
    if (this.row) return this.row.assess(Object.fromEntries([...this.entered, ...changes]), options);
    return assess(this.form.inputs(this.entered, new Map(changes)), this.chart, options);
  }

  #clear() {
    this.#begin({ name: "Assess a patient", facts: ["Nothing you enter is stored."] }, null);
    this.#update();
  }

  #begin(heading, chart, entered = new Map()) {
    this.#latest.cancel();
    this.#typing.edited([]);
    closeHandout();
    Object.assign(this, { chart, entered, readings: null, day: "", chosen: null, row: null });
    this.#head(heading);
    byId("patient-name")
      .closest(".view-head")
      .classList.toggle("anonymous", !chart && entered.size === 0);
    byId("chart-options").hidden = !chart || Boolean(chart.sealed);
    byId("complete").checked = false;
    byId("as-of").value = "";
    byId("inputs").inert = false;
    this.form.rebuild();
    this.form.set(entered, null);
    fill(byId("chart-problem"));
    fill(this.#results);
  }

  #head({ name, facts }) {
    byId("patient-name").textContent = name;
    byId("patient-facts").textContent = facts.filter(Boolean).join(" · ");
  }

  #readAgain() {
    Object.assign(this.chart, { asOf: byId("as-of").value, complete: byId("complete").checked });
    Object.assign(this, { readings: null, day: "" });
    this.#update();
  }

  /** An empty or half-typed date is assessed as the service's today, so the field must come to say that. */
  #showDay() {
    if (document.activeElement !== byId("as-of")) byId("as-of").value ||= this.day;
  }

  #update() {
    this.row?.keep(this.entered);
    if (!this.chart && !this.row && this.entered.size === 0) {
      this.#latest.cancel();
      this.form.guide();
      return this.#show(welcome(this));
    }
    // The style sheet blanks a busy result at once, and keeps its place so that the page does not jump.
    this.#results.ariaBusy = "true";
    this.#latest.run(
      (signal) => this.#assess(signal),
      (assessment) => this.#showAssessment(assessment),
      (error) => this.#showFailure(error),
    );
  }

  async #assess(signal) {
    if (this.chart && !this.readings) {
      // The chart alone, so that the form can show what an entry overrides.
      const plain = await assess(this.form.inputs(), this.chart, { signal });
      this.chart.patient ??= plain.patient;
      this.#head(identity(this.chart));
      this.#offerToFetchAgain(plain);
      this.readings = sharedReadings(plain, this.form);
      this.form.set(this.entered, this.readings);
      this.day = plain.chart.as_of;
      this.#showDay();
      if (this.entered.size === 0) return plain;
    }
    return this.assess([], { signal });
  }

  #offerToFetchAgain({ summary }) {
    const isIncomplete = summary.findings.some(({ code }) => code === "search_incomplete");
    fill(byId("chart-problem"), isIncomplete && incompleteNotice(this.chart));
  }

  /** Says that a number is awaited, in place of an answer that only its first digits would give. */
  #awaitsDigits(findings, show) {
    if (!this.#typing.holdsBack(findings, show)) return false;
    this.form.wait();
    const how = h("p.muted", "If that is all of it, press Enter or wait a moment.");
    this.#show(h("div.card.typing", h("h2", "Waiting for the rest of the number"), how));
    return true;
  }

  #showAssessment(assessment) {
    const said = [...assessment.summary.findings, ...assessment.form.flags];
    if (this.#awaitsDigits(said, () => this.#showAssessment(assessment))) return;
    const { headline, band } = assessment.summary;
    this.form.guide(assessment.form, assessment.results.flatMap(invalidIn));
    this.#show(resultCards(this, assessment));
    byId("announcement").textContent = band ? `${headline}. ${BANDS[band]}.` : `${headline}.`;
  }

  #showFailure(failure) {
    const { message, findings = [], advice = [] } = failure;
    if (this.#awaitsDigits(findings, () => this.#showFailure(failure))) return;
    const inFields = findings.filter(({ input }) => this.form.fields.has(input));
    const again = h("button.link", { onclick: () => this.#update() }, "Try again");
    this.form.wait(inFields);
    this.#show(
      adviceNotice(advice),
      inFields.length ? toCorrect(this, inFields) : problem("No result", message, " ", again),
    );
    const reasons = inFields.length ? textsOf(inFields) : [message];
    byId("announcement").textContent = [...advice, "No result.", ...reasons].join(" ");
  }

  #show(...cards) {
    fill(this.#results, cards).ariaBusy = "false";
    byId("announcement").textContent = "";
  }
}
