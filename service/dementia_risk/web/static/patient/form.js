// The form: every input that an assessment takes, in sections.

import { EVENTS, formSections } from "../catalogue.js";
import { fill, h } from "../dom.js";
import { Field } from "./field.js";

export class Form {
  fields = new Map();

  constructor(container, models, patientInputs, onChange) {
    this.sections = formSections(models, patientInputs).map((section) => {
      const fields = section.rules.map((rule) => new Field(rule, (value) => onChange(rule.name, value)));
      for (const field of fields) this.fields.set(field.rule.name, field);
      const title = h("summary", h("h2", section.title));
      const elements = fields.map((field) => field.element);
      return { ...section, element: h("details", { open: section.isOpen }, title, elements) };
    });
    const elements = this.sections.map(({ element }) => element);
    fill(container, elements);
  }

  set(entered, readings) {
    for (const [name, field] of this.fields) field.set(entered.get(name), readings?.get(name));
    for (const { opensWhenAnswered, element, rules } of this.sections) {
      if (opensWhenAnswered)
        element.open = rules.some(({ name }) => entered.has(name) || readings?.has(name));
    }
  }

  showErrors(findings) {
    for (const [name, field] of this.fields) {
      const error = findings.find(({ input }) => input === name);
      field.showError(error?.text);
      if (error) field.element.closest("details").open = true;
    }
  }

  /** A button that leads to the field. */
  link(name) {
    const field = this.fields.get(name);
    if (!field) return h("span.muted", name === EVENTS ? "A chart with coded visits" : name);
    return h("button.chip", { onclick: () => field.focus() }, field.rule.label);
  }
}
