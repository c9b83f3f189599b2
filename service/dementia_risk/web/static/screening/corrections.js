// Corrections to a list's cells, made in the worklist or in the patient view.

import { assess } from "../api.js";
import { fill, h } from "../dom.js";
import { forPeople } from "../latest.js";

/** A row's bad cells, each with a field to correct it, and the corrections that it has already. */
export function cellsToCorrect(row, { list, labelOf, correct }) {
  const made = list.correctionsOf(row.number);
  const failure = h("p.error", { role: "alert" });
  const send = (texts) => correct(row, texts).catch((error) => fill(failure, forPeople(error).message));
  const form = ([input, text]) => {
    const name = `${labelOf(input)} for ${row.id}`;
    const field = h("input", { "aria-label": name, autocomplete: "off", maxlength: 200, required: true });
    const onsubmit = (event) => {
      event.preventDefault();
      send({ ...list.correctionsOf(row.number), [input]: field.value.trim() });
    };
    const clear = () => send({ ...list.correctionsOf(row.number), [input]: "" });
    return h(
      "form.bad-cell",
      { onsubmit },
      h("span", `${labelOf(input)} reads `, h("mark", text)),
      field,
      h("button", "Correct"),
      h("button.link", { type: "button", onclick: clear }, "Not known"),
    );
  };
  const changes = Object.entries(made).map(([input, text]) => `${labelOf(input)}: ${text || "not known"}`);
  const undo = h("button.link", { onclick: () => send({}) }, "Undo");
  return [
    Object.entries(row.unreadable).map(form),
    changes.length > 0 && h("p.corrected", h("b", "Corrected. "), `${changes.join("; ")}. `, undo),
    failure,
  ];
}

/** A row as the patient view takes it. What is entered there corrects the list. */
export class OpenedRow {
  #list;
  #row;
  #before;

  constructor(list, row) {
    [this.#list, this.#row, this.#before] = [list, row, list.correctionsOf(row.number)];
    this.name = `Patient ${row.id}`;
    this.facts = [`From ${list.name}`, "A change here corrects the worklist and its download"];
    // A cell that could not be read is not an unanswered one: its text stands until it is corrected.
    this.inputs = { ...row.inputs, ...row.unreadable };
  }

  /** Keeps what has been entered as the row's corrections. */
  keep(entered) {
    this.#list.correct(this.#row.number, this.#correctionsFor(Object.fromEntries(entered)));
  }

  /** Assesses the row with these inputs, by the list's models. `model` asks for one result only. */
  async assess(inputs, { signal, model = null }) {
    const { number, hasTableFindings } = this.#row;
    if (!hasTableFindings) {
      const ids = this.#list.models.map(({ id }) => id);
      return assess(inputs, null, { signal, model: model ?? ids.join(",") });
    }
    // The inputs alone would lose a comment, a death or a repeated id, so the list itself is read again.
    const answer = await this.#list.assessRow(number, this.#correctionsFor(inputs), signal);
    return { ...answer, results: answer.results.filter((result) => !model || result.model.id === model) };
  }

  #correctionsFor(inputs) {
    const known = this.#list.inputNames;
    const changed = known.filter((name) => (inputs[name] ?? null) !== (this.inputs[name] ?? null));
    return { ...this.#before, ...Object.fromEntries(changed.map((name) => [name, asCell(inputs[name])])) };
  }
}

function asCell(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return String(value ?? "");
}
