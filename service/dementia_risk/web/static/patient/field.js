// One input's control, made from its rule in the manifest. The service does all the checking.

import { fill, h, newId } from "../dom.js";
import { capital, valueText } from "../words.js";
import { mayGoOn } from "./typing.js";

const MOST_BUTTONS = 2;
// A comma before three digits could mark thousands, so that goes to the service as text, to be refused.
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+|\d+,\d{0,2})(e[-+]?\d{1,2})?$/i;

/** A labelled control, with where its value came from and what the service says of it. */
export class Field {
  #entered;
  #charted;
  #implied;

  /** `onChange` gets the value, or undefined for an unanswered field, and whether it may be half typed. */
  constructor(rule, onChange) {
    this.rule = rule;
    const id = newId();
    const change = (value, isHalfTyped = false) => {
      // The browser's undo can still reach a control that has left the page.
      if (!this.element.isConnected) return;
      this.#entered = value;
      this.#describe();
      onChange(value, isHalfTyped);
    };
    const options = rule.type === "boolean" ? [true, false] : rule.values;
    const kind = options.length === 0 ? numberBox : options.length <= MOST_BUTTONS ? buttons : menu;
    this.control = kind({ id, rule, options, change });
    this.control.target.setAttribute(
      "aria-describedby",
      ["error", "caution", "range", "source", "help"].map((part) => `${id}-${part}`).join(" "),
    );
    this.source = h("p.source", { id: `${id}-source` });
    this.error = h("p.error", { id: `${id}-error` });
    this.caution = h("p.caution", { id: `${id}-caution` });
    this.undo = h("button.link", {
      type: "button",
      onclick: () => (change(undefined), this.#show(), this.focus()),
    });
    const label = kind === buttons ? h("span", { id }, rule.label) : h("label", { for: id }, rule.label);
    this.element = h(
      "div.field",
      { onfocusout: () => this.#show() },
      h("div.name", label, this.source),
      this.control.element,
      this.error,
      this.caution,
      h("p.help", { id: `${id}-help` }, rule.help),
    );
  }

  /** `reading` is what the chart holds, which stands unless something is entered. */
  set(entered, reading) {
    [this.#entered, this.#charted] = [entered, reading];
    this.#show();
    this.#describe();
  }

  /** `implied` is a reading that follows from other answers, and wins over the chart's. */
  guide({ error = "", caution, isAsked, implied }) {
    this.error.textContent = error;
    this.caution.textContent = caution;
    this.control.target.ariaInvalid = error ? "true" : null;
    this.element.classList.toggle("asked", isAsked);
    this.element.classList.toggle("doubted", Boolean(caution));
    if (implied?.value === this.#implied?.value) return;
    this.#implied = implied;
    // A box that has just been emptied is left empty for what is typed next.
    if (this.control.target !== document.activeElement) this.#show();
    this.#describe();
  }

  get #reading() {
    return this.#implied ?? this.#charted;
  }

  focus() {
    this.element.closest("details")?.setAttribute("open", "");
    this.element
      .querySelector("input:checked, input[type=text], select, .choices:not(:has(:checked)) input")
      .focus();
  }

  #show() {
    this.control.show(this.#entered ?? this.#reading?.value, this.#reading);
  }

  #describe() {
    const reading = this.#reading;
    if (!reading || this.#entered === undefined) return fill(this.source, reading && capital(reading.note));
    const before = reading.value === undefined ? "the chart" : `“${valueText(this.rule, reading.value)}”`;
    fill(this.source, "Changed. ", fill(this.undo, `Back to ${before}`));
  }
}

function parse(text) {
  const number = text.trim();
  return NUMBER.test(number) ? Number(number.replace(",", ".")) : number || undefined;
}

function numberBox({ id, rule, change }) {
  // Not type=number, which reports a typing slip as empty, and changes under the scroll wheel.
  const isSigned = !rule.valid || rule.valid[0] < 0;
  const inputmode = isSigned ? "text" : rule.type === "integer" ? "numeric" : "decimal";
  const input = h("input", { id, type: "text", inputmode, autocomplete: "off", spellcheck: "false" });
  input.addEventListener("input", () => change(parse(input.value), mayGoOn(rule, input.value)));
  const range = [rule.valid?.join(isSigned ? " to " : "–"), rule.unit].filter(Boolean).join(" ");
  return {
    element: h("div.number", input, h("span", { id: `${id}-range`, onclick: () => input.focus() }, range)),
    target: input,
    show(value, reading) {
      const text = (number) => valueText({}, number ?? "");
      input.placeholder = text(reading?.value);
      if (parse(input.value) !== value) input.value = text(value);
    },
  };
}

function buttons({ id, rule, options, change }) {
  const values = [...options, undefined];
  const radios = values.map((value) =>
    h("input", { type: "radio", name: id, onchange: () => change(value) }),
  );
  const name = (value) => (value === undefined ? "Unknown" : capital(valueText(rule, value)));
  const labels = values.map((value, at) => h("label", radios[at], h("span", name(value))));
  const element = h("div.choices", { role: "radiogroup", "aria-labelledby": id }, labels);
  return {
    element,
    target: element,
    show(value, reading) {
      // What the chart holds can be corrected, but not made unknown.
      radios.at(-1).disabled = Boolean(reading);
      radios.forEach((radio, at) => (radio.checked = values[at] === value && !radio.disabled));
    },
  };
}

function menu({ id, options, change }) {
  const choices = ["Unknown", ...options].map((value) => h("option", capital(value)));
  const select = h("select", { id, onchange: () => change(options[select.selectedIndex - 1]) }, choices);
  return {
    element: select,
    target: select,
    show(value, reading) {
      choices[0].disabled = Boolean(reading);
      select.selectedIndex = options.indexOf(value) + 1;
    },
  };
}
