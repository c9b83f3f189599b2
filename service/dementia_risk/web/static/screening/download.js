// Saves a list's results, and shows that it is under way.

import { fill, h, problem, progress } from "../dom.js";
import { Latest } from "../latest.js";

/** Hands a file to the browser's downloads. */
export function saveFile(content, name) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** One download at a time. Its progress, or its failure, is shown in `place`. */
export class Download {
  #latest = new Latest();

  constructor(place) {
    this.place = place;
  }

  /** `format` is "xlsx" or "csv". */
  start(list, format) {
    const name = `${list.stem}-${list.models.length === 1 ? list.models[0].id : "assessed"}.${format}`;
    const waiting = progress(`Preparing ${name}…`);
    waiting.append(h("button", { onclick: () => this.cancel() }, "Cancel"));
    fill(this.place, waiting);
    this.#latest.run(
      (signal) => list.download(format, signal),
      (content) => {
        saveFile(content, name);
        fill(this.place);
      },
      (error) => fill(this.place, problem("The results could not be downloaded", error.message)),
    );
  }

  cancel() {
    this.#latest.cancel();
    fill(this.place);
  }
}
