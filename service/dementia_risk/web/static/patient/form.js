// The form: every input that an assessment takes, in sections, with what the service asks for and flags.

import { EVENTS } from "../catalogue.js";
import { fill, h } from "../dom.js";
import { Field } from "./field.js";
import { formSections } from "./sections.js";

const NO_GUIDANCE = { asks: [], flags: [], implied: [] };
const MOST_LINKS = 4;

/** The fields of one patient. `onChange` is as for a `Field`, with the input's name first. */
export class Form {
  fields = new Map();
  /** By input, `{value, note}` for each value that follows from other answers. */
  implied = new Map();
  #asked = [];
  #asks = h("div.asks", { role: "group", "aria-label": "What to answer next" });

  constructor(container, { models, patientInputs, layout }, onChange) {
    Object.assign(this, { container, onChange, entries: layout.entries });
    this.plan = formSections(models, patientInputs, layout);
  }

  /** Makes every control anew, so that the browser's undo cannot bring back the patient before. */
  rebuild() {
    this.sections = this.plan.map((section) => {
      const fields = section.rules.map((rule) => new Field(rule, this.onChange.bind(null, rule.name)));
      for (const field of fields) this.fields.set(field.rule.name, field);
      const title = h("summary", h("h2", section.title));
      const elements = fields.map((field) => field.element);
      return { ...section, element: h("details", { open: section.isOpen }, title, elements) };
    });
    const [first, ...rest] = this.sections.map(({ element }) => element);
    fill(this.container, first, this.#asks, rest);
    this.container.closest("form").scrollTop = 0;
    this.guide();
  }

  /** Shows what was entered, and what the chart holds where nothing was. */
  set(entered, readings) {
    for (const [name, field] of this.fields) field.set(entered.get(name), readings?.get(name));
    for (const { opensWhenAnswered, element, rules } of this.sections) {
      if (opensWhenAnswered)
        element.open = rules.some(({ name }) => entered.has(name) || readings?.has(name));
    }
  }

  /** Shows an assessment's `form`, and any errors, at their fields. With neither, it clears them. */
  guide({ asks, flags, implied } = NO_GUIDANCE, errors = []) {
    this.implied = new Map(implied.map(({ input, value, text }) => [input, { value, note: text }]));
    for (const [name, field] of this.fields) {
      const error = errors.find(({ input }) => input === name);
      const cautions = flags.filter(({ input }) => input === name).map(({ text }) => text);
      const isAsked = asks.some(({ inputs }) => inputs.includes(name));
      const caution = cautions.join(" ");
      field.guide({ error: error?.text, caution, isAsked, implied: this.implied.get(name) });
      if (error || caution) field.element.closest("details").open = true;
    }
    // A button that is drawn again loses the focus, and any click that has begun on it.
    if (asks.length > 0 && JSON.stringify(asks) === JSON.stringify(this.#asked)) return;
    this.#asked = asks;
    // While it asks anything it never shrinks, so that the fields below stay under the pointer.
    this.#asks.style.minHeight = asks.length > 0 ? `${this.#asks.offsetHeight}px` : "";
    fill(this.#asks, asks.map(this.#askRow, this)).hidden = asks.length === 0;
  }

  /** While there is no assessment, shows any errors and goes on asking what the last one asked. */
  wait(errors = []) {
    this.guide({ ...NO_GUIDANCE, asks: this.#asked }, errors);
  }

  #askRow({ text, inputs }) {
    // "And 1 more" would take as much room as the link itself.
    const shown = inputs.length > MOST_LINKS + 1 ? MOST_LINKS : inputs.length;
    const links = inputs.slice(0, shown).map((name) => this.link(name));
    const more = inputs.length > shown && h("span.muted", `and ${inputs.length - shown} more`);
    return h("p.chips", h("b", `${text}:`), links, more);
  }

  /** The field that answers a model's input, which is another where the model has its own definition. */
  fieldFor(modelId, name) {
    const entry = this.entries.find(({ answers, models }) => answers === name && models.includes(modelId));
    return entry?.rule.name ?? name;
  }

  /** The input that a field answers: its own, unless it stands for another. */
  inputOf(name) {
    return this.entries.find(({ rule }) => rule.name === name)?.answers ?? name;
  }

  /** Entered values as the service takes them. `changes` are by input, and win over every field for it. */
  inputs(entered = new Map(), changes = new Map()) {
    // Unless it is sent as unknown, a question that is asked apart takes the answer of its namesake.
    const apart = this.entries.filter(({ models }) => models.length > 0).map(({ rule }) => [rule.name, null]);
    const kept = [...apart, ...entered].filter(([name]) => !changes.has(this.inputOf(name)));
    return Object.fromEntries([...kept, ...changes]);
  }

  /** A button that leads to the field. */
  link(name) {
    const field = this.fields.get(name);
    if (!field) return h("span.muted", name === EVENTS ? "A chart with coded visits" : name);
    return h("button.chip", { type: "button", onclick: () => field.focus() }, field.rule.label);
  }
}
