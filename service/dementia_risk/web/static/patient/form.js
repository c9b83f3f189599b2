// The form: every input of every model, in sections by the question that first needs it.

import { EVENTS, inputGroups } from "../catalogue.js";
import { fill, h } from "../dom.js";
import { lower, withLabels } from "../words.js";
import { Field } from "./field.js";

const OPEN_SECTIONS = 2;

export class Form {
  fields = new Map();

  constructor(container, models, onChange) {
    const sections = inputGroups(models).map(({ question, rules }, at) => {
      const fields = rules.map((rule) => new Field(rule, (value) => onChange(rule.name, value)));
      for (const field of fields) this.fields.set(field.rule.name, field);
      const title = question === null ? "About the patient" : `For ${lower(question)}`;
      const elements = fields.map((field) => field.element);
      return h("details", { open: at < OPEN_SECTIONS }, h("summary", h("h2", title)), elements);
    });
    fill(container, sections);
  }

  set(entered, readings) {
    for (const [name, field] of this.fields) field.set(entered.get(name), readings?.get(name));
  }

  showErrors(errors) {
    for (const [name, field] of this.fields) {
      const error = errors.find(({ input }) => input === name);
      field.showError(error && this.worded(error));
      if (error) field.element.closest("details").open = true;
    }
  }

  worded({ input, message }) {
    return withLabels({ inputs: [this.fields.get(input).rule] }, message);
  }

  /** A button that leads to the field. */
  link(name) {
    const field = this.fields.get(name);
    if (!field) return h("span.muted", name === EVENTS ? "A chart with coded visits" : name);
    return h("button.chip", { onclick: () => field.focus() }, field.rule.label);
  }
}
