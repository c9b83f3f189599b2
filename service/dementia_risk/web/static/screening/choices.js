// What the user has said of a list's columns, and the column file that tells the service.

export const IGNORE = "ignore";
export const NOT_KNOWN = "(not known)";

/** The user's answers. A column of which they have said nothing is left to the service. */
export class Choices {
  // By header: `{input, codes}`, where `codes` maps a cell's text to its meaning or to NOT_KNOWN.
  #byHeader = new Map();

  /** Takes up the answers that a saved match gave, so that they can be changed. */
  constructor(match = { columns: [] }) {
    for (const { header, input, certainty, codes } of match.columns) {
      if (certainty === "ignored") this.#byHeader.set(header, { input: IGNORE, codes: new Map() });
      if (certainty !== "given") continue;
      const known = Object.entries(codes?.map ?? {}).map(([code, meaning]) => [code, String(meaning)]);
      const unknown = (codes?.missing_codes ?? []).map((code) => [code, NOT_KNOWN]);
      this.#byHeader.set(header, { input, codes: new Map([...known, ...unknown]) });
    }
  }

  /** The answer for one column, if there is one. */
  of(header) {
    return this.#byHeader.get(header);
  }

  /** Says what a column holds; "" takes the answer back. `sharers` are columns that hold the same input. */
  choose(header, input, sharers = []) {
    for (const [other, choice] of this.#byHeader) {
      const isReplaced = choice.input === input && input !== IGNORE && !sharers.includes(other);
      if (other === header || isReplaced) this.#byHeader.delete(other);
    }
    if (!input) return;
    for (const each of [...sharers, header]) {
      if (!this.#byHeader.has(each)) this.#byHeader.set(each, { input, codes: new Map() });
    }
  }

  /** Says what one of a chosen column's codes means; "" takes the answer back. */
  code(header, code, meaning) {
    const { codes } = this.#byHeader.get(header);
    if (meaning) codes.set(code, meaning);
    else codes.delete(code);
  }

  /** The answers as a column file. */
  toFile() {
    const file = {};
    for (const [column, { input, codes }] of this.#byHeader) {
      const map = Object.fromEntries([...codes].filter(([, meaning]) => meaning !== NOT_KNOWN));
      const missing = [...codes.keys()].filter((code) => codes.get(code) === NOT_KNOWN);
      file[input] ??= [];
      file[input].push(codes.size > 0 ? { column, map, missing_codes: missing } : column);
    }
    return JSON.stringify(file);
  }
}
