// The screening view's state: the list, the model and the scored rows.

import { checkSize, scoredFile, scoreList } from "../api.js";
import { groupBy, readsVisits } from "../catalogue.js";
import { byId, fill, h, problem, progress, takeFiles } from "../dom.js";
import { Latest } from "../latest.js";
import { plural, withUnit } from "../words.js";
import { overview } from "./overview.js";
import { Worklist } from "./worklist.js";

export class ScreeningView {
  #latest = new Latest();
  #file = null;
  #content = null;

  constructor(models, openRow) {
    Object.assign(this, { models: models.filter((model) => !readsVisits(model)), openRow });
    if (this.models.length === 0) {
      byId("list-model").parentElement.hidden = true;
      fill(byId("list"), h("p.card", "These models read charts, not lists. Screen with the score command."));
      return;
    }
    const options = (own) => own.map((model) => h("option", { value: model.id }, model.title));
    const groups = [...groupBy(this.models, (model) => model.question)];
    fill(
      byId("list-model"),
      groups.map(([label, own]) => h("optgroup", { label }, options(own))),
    );
    byId("list-model").onchange = () => this.#score();
    byId("download").onclick = () => this.#download();
    takeFiles(byId("open-list"), byId("list-file"), (file) => {
      [this.#file, this.#content] = [file, null];
      this.#score();
    });
    this.#score();
  }

  get #model() {
    return this.models.find(({ id }) => id === byId("list-model").value);
  }

  #score() {
    const [model, file] = [this.#model, this.#file];
    byId("download").hidden = true;
    byId("list-facts").textContent = file?.name ?? "The list is scored and not stored.";
    fill(byId("download-problem"));
    if (!file) return fill(byId("list"), instructions(model));

    const waiting = progress("Sending the list…");
    const [text, bar] = waiting.querySelectorAll("span, progress");
    const onSent = (share) => {
      if (share < 1) return (bar.value = share);
      bar.removeAttribute("value");
      text.textContent = "Scoring…";
    };
    const cancel = () => {
      this.#latest.cancel();
      this.#file = this.#content = null;
      this.#score();
    };
    waiting.append(h("button", { onclick: cancel }, "Cancel"));
    fill(byId("list"), waiting);
    this.#latest.run(
      async (signal) => {
        checkSize(file);
        // Read once, so that the download is of the list on screen even if the file has since been saved again.
        this.#content ??= file.arrayBuffer().then((bytes) => new Blob([bytes]));
        return scoreList(model, await this.#content, { signal, onSent });
      },
      (answer) => this.#show(model, answer),
      (error) =>
        fill(byId("list"), problem("The list could not be scored", error.message), instructions(model)),
    );
  }

  #show(model, { results, ignored_columns: ignored }) {
    const fileName = this.#file.name;
    const worklist = new Worklist(model, results, (result) => this.openRow({ result, model, fileName }));
    byId("list-facts").textContent = [
      fileName,
      plural(results.length, "row"),
      `${model.id} ${model.version}`,
    ].join(" · ");
    byId("download").hidden = false;
    fill(byId("list"), overview(model, worklist, ignored), worklist.element);
  }

  async #download() {
    const model = this.#model;
    const download = `${this.#file.name.replace(/\.[^.]*$/, "")}-${model.id}.csv`;
    fill(byId("download-problem"));
    try {
      const href = URL.createObjectURL(await scoredFile(model, await this.#content));
      h("a", { href, download }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      fill(byId("download-problem"), problem("The results could not be downloaded", error.message));
    }
  }
}

function instructions(model) {
  const holds = ({ type, values, valid, unit }) =>
    type === "boolean" ? "yes or no" : values.join(", ") || withUnit(valid?.join(" to ") ?? "a number", unit);
  const row = (name, meaning, content, need) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("code", name)),
      [meaning, content, need].map((text) => h("td", text)),
    );
  const rules = model.inputs.toSorted((a, b) => a.optional - b.optional);
  return h(
    "div.instructions",
    h(
      "div.drop",
      h("h2", "Drop a CSV or Excel list here"),
      h("p", "One row for each patient, under a row of column names."),
      h("button.primary", { onclick: () => byId("open-list").click() }, "Choose a file…"),
    ),
    h(
      "section.card",
      { "aria-label": "Columns", tabindex: 0 },
      h("h2", `Columns for ${model.title}`),
      h("p.muted", model.population.description),
      h(
        "table.grid",
        h(
          "thead",
          h(
            "tr",
            ["Column", "Meaning", "Holds", "Needed"].map((text) => h("th", { scope: "col" }, text)),
          ),
        ),
        h(
          "tbody",
          row("id", "Your identifier", "any text", "optional"),
          rules.map((rule) =>
            row(rule.name, rule.label, holds(rule), rule.optional ? "optional" : h("b", "required")),
          ),
        ),
      ),
    ),
  );
}
