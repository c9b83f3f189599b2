// The patient view's state: what was entered, the chart, and the one assessment that matches them.

import { assess } from "../api.js";
import { BANDS } from "../bands.js";
import { byId, fill, h, problem, progress, takeFiles } from "../dom.js";
import { Latest } from "../latest.js";
import { reasonsOf, textsOf } from "../words.js";
import { identity, readChartFile, sharedReadings } from "./chart.js";
import { Form } from "./form.js";
import { fitOnPrint } from "./paper.js";
import { adviceNotice, resultCards, toCorrect, welcome } from "./results.js";

const UNREADABLE = "unreadable";

const invalidIn = (result) => (result.status === "invalid" ? reasonsOf(result) : []);

export class PatientView {
  #latest = new Latest();
  #results = byId("results");

  constructor(models, patientInputs) {
    this.models = models;
    this.form = new Form(byId("fields"), models, patientInputs, (name, value) => {
      if (value === undefined) this.entered.delete(name);
      else this.entered.set(name, value);
      this.#update();
    });
    byId("inputs").onsubmit = (event) => event.preventDefault();
    byId("as-of").onchange = byId("complete").onchange = () => this.#readAgain();
    byId("as-of").onblur = () => this.#showDay();
    byId("print").onclick = () => print();
    fitOnPrint(this.#results.closest("[data-view]"));
    byId("skip").onclick = () => this.#results.focus();
    this.#clear();
  }

  allowOtherPatients() {
    takeFiles(byId("open-chart"), byId("chart-file"), (file) => this.#openFile(file));
    byId("new-patient").onclick = () => this.#clear();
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

  openRow({ result, model, fileName }) {
    const entered = new Map(Object.entries(result.inputs).filter(([, value]) => value !== null));
    const errors = invalidIn(result);
    // A cell that could not be read is not an unanswered one: it stays an error until it is corrected.
    for (const { input } of errors) if (this.form.fields.has(input)) entered.set(input, UNREADABLE);
    this.#begin(
      { name: `Patient ${result.id ?? "without an id"}`, facts: [`From ${fileName}`] },
      null,
      entered,
    );
    this.chosen = model.id;
    if (entered.size === 0 && errors.length > 0)
      this.#show(problem("This row could not be read", errors[0].text));
    else this.#update();
    this.#results.focus({ preventScroll: true });
  }

  /** Assesses the patient as entered, or as a what-if changes them. */
  assess(changes, options) {
    return assess(Object.fromEntries([...this.entered, ...changes]), this.chart, options);
  }

  #clear() {
    this.#begin({ name: "Assess a patient", facts: ["Nothing you enter is stored."] }, null);
    this.#update();
  }

  #begin({ name, facts }, chart, entered = new Map()) {
    this.#latest.cancel();
    Object.assign(this, { chart, entered, readings: null, day: "", chosen: null });
    byId("patient-name").textContent = name;
    byId("patient-facts").textContent = facts.filter(Boolean).join(" · ");
    byId("patient-name")
      .closest(".view-head")
      .classList.toggle("anonymous", !chart && entered.size === 0);
    byId("chart-options").hidden = !chart || Boolean(chart.sealed);
    byId("complete").checked = false;
    byId("as-of").value = "";
    byId("inputs").inert = false;
    this.form.set(entered, null);
    this.form.showErrors([]);
    fill(this.#results);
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
    if (!this.chart && this.entered.size === 0) {
      this.#latest.cancel();
      this.form.showErrors([]);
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
      const plain = await assess({}, this.chart, { signal });
      this.readings = sharedReadings(plain);
      this.form.set(this.entered, this.readings);
      this.day = plain.chart.as_of;
      this.#showDay();
      if (this.entered.size === 0) return plain;
    }
    return this.assess([], { signal });
  }

  #showAssessment(assessment) {
    const { headline, band } = assessment.summary;
    this.form.showErrors(assessment.results.flatMap(invalidIn));
    this.#show(resultCards(this, assessment));
    byId("announcement").textContent = band ? `${headline}. ${BANDS[band]}.` : `${headline}.`;
  }

  #showFailure({ message, findings = [], advice = [] }) {
    const inFields = findings.filter(({ input }) => this.form.fields.has(input));
    const again = h("button.link", { onclick: () => this.#update() }, "Try again");
    this.form.showErrors(inFields);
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
