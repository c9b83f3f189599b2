// The patient's page, previewed in a dialog and printed from there. Its sentences are the service's.

import { bullets, byId, h } from "../dom.js";
import { iconArray } from "../figures/icon-array.js";
import { today } from "../words.js";

/** A button that opens the handout. `result` is the leading one, if there is one. */
export const handoutButton = (handout, result) =>
  h("button", { onclick: () => open(handout, result) }, "Patient handout");

/** An open handout is all that prints, so it must not outlast its patient. */
export const closeHandout = () => document.querySelector("dialog.handout")?.close();

function open(handout, result) {
  const dialog = h(
    "dialog.handout",
    { "aria-labelledby": "handout-title", onclose: () => dialog.remove() },
    h(
      "div.actions",
      h("button.primary", { onclick: () => print() }, "Print handout"),
      h("button", { onclick: () => dialog.close() }, "Close"),
    ),
    page(handout, result),
  );
  document.body.append(dialog);
  dialog.showModal();
}

function page(handout, result) {
  const name = byId("patient-name");
  const addressee = name.closest(".anonymous") ? h("span.blank", "Name") : h("span", name.textContent);
  const steps = bullets("limits", handout.next_steps);
  return [
    h("h1", { id: "handout-title" }, handout.title),
    h("p.addressee", addressee, h("span", today())),
    h(
      "div.figure-row",
      h(
        "div",
        h("p.message", handout.message),
        handout.explanation.map((text) => h("p", text)),
      ),
      result && iconArray(result, "none"),
    ),
    steps && h("section", h("h2", "What happens next"), steps),
    handout.factors.length > 0 && factors(handout),
    h("section", h("h2", "When to get help"), h("p", handout.seek_help)),
  ];
}

function factors({ factors: all, about_factors: about }) {
  const row = ({ name, text, applies }) =>
    h("li", h("b", name), h("span", text), applies && h("span.tag", "Discuss with us"));
  return h("section", h("h2", "Things that can be changed"), h("p", about), h("ul.factors", all.map(row)));
}
