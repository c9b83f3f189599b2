// An opened list: its file, what the user has said of it, and the calls that send them.

import { checkSize, checkVersions, current, Refusal, sendList } from "../api.js";
import { nextTurn } from "./turns.js";

const MEDIA_TYPES = {
  json: "application/json",
  csv: "text/csv",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
};
// How long rows are parsed before the page is given a turn.
const TURN_MS = 20;

/** Every call sends the same file, match and corrections, so that all their answers agree. */
export class List {
  // The models that assess it, and the names of the inputs that they and the summary take.
  models = [];
  inputNames = [];
  sheet = "";
  // The column file: the user's answers, or a saved match.
  columns = "";
  // The new text of cells, by row and then by input.
  #corrections = new Map();
  #file;
  #content = null;

  constructor(file) {
    this.#file = file;
    Object.assign(this, { name: file.name, stem: file.name.replace(/\.[^.]*$/, "") });
  }

  /** A row's corrections, by input. */
  correctionsOf(row) {
    return this.#corrections.get(row) ?? {};
  }

  /** Replaces all of a row's corrections. */
  correct(row, texts) {
    if (Object.keys(texts).length > 0) this.#corrections.set(row, texts);
    else this.#corrections.delete(row);
  }

  get correctedRows() {
    return this.#corrections.size;
  }

  /** Corrections name rows by their place, and so mean nothing on another sheet. */
  chooseSheet(sheet) {
    if (sheet !== this.sheet) this.#corrections.clear();
    this.sheet = sheet;
  }

  /** How the service would read the list. `trial` may give other `columns` and another `sheet`. */
  async match(signal, trial = {}) {
    return (await this.#send("v1/tables/match", { signal, ...trial })).json();
  }

  /** Assesses everyone. Each row goes to `onRow` as it arrives, with the number there will be. */
  async assess(signal, onRow) {
    const response = await this.#send("v1/tables/assess", { signal, query: { echo: "inputs" } });
    let head = null;
    for await (const line of linesOf(response)) {
      signal.throwIfAborted();
      if (line === "]}") return head;
      if (head === null) {
        head = JSON.parse(`${line}]}`);
        checkVersions(head.models);
      } else if (line) onRow(JSON.parse(line.replace(/,$/, "")), head.row_count);
    }
    throw new Refusal("The answer was cut off before the end of the list.");
  }

  /** One row's whole assessment, with `texts` as its corrections. */
  async assessRow(row, texts, signal) {
    const corrections = new Map([[row, texts]]);
    const response = await this.#send("v1/tables/row", { signal, query: { row }, corrections });
    return current(await response.json());
  }

  /** The results as a file. A model that is asked alone gives its own, which has each row's figure. */
  async download(format, signal) {
    const [only, ...others] = this.models;
    const path = others.length > 0 ? "v1/tables/assess" : `v1/models/${only.id}/batch`;
    return (await this.#send(path, { signal, format })).blob();
  }

  async #send(path, { signal, query = {}, format = "json", ...instead }) {
    const { columns = this.columns, sheet = this.sheet, corrections = this.#corrections } = instead;
    checkSize(this.#file);
    // Read once, so that the download is of the list on screen even if the file has since been saved again.
    this.#content ??= this.#file.arrayBuffer().then((bytes) => new Blob([bytes]));
    // A correction that was made for another model is kept, but not sent.
    const cells = [...corrections]
      .flatMap(([row, texts]) => Object.entries(texts).map(([input, text]) => ({ row, input, text })))
      .filter(({ input }) => this.inputNames.includes(input));
    const form = new FormData();
    form.set("file", await this.#content, "list");
    form.set("columns", columns);
    form.set("corrections", JSON.stringify(cells));
    const model = this.models.map(({ id }) => id).join(",");
    const search = new URLSearchParams({ ...query, model, sheet });
    return sendList(`${path}?${search}`, form, MEDIA_TYPES[format], signal);
  }
}

/** A response's lines, with pauses in which the page can draw. They end early if the connection breaks. */
async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, turnBegan] = ["", performance.now()];
  while (true) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) break;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      yield line;
      if (performance.now() - turnBegan < TURN_MS) continue;
      await nextTurn();
      turnBegan = performance.now();
    }
  }
  if (rest === "]}") yield rest;
}
