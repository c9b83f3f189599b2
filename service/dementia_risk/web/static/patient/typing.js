// Keeps the "2" of 28 from raising an alarm, by telling a number that may be half typed from a finished one.

// How long a number may stay half typed before it is taken as meant.
const PAUSE_MS = 2000;

/** Whether more keys could still turn this text into another number within the rule's range. */
export function mayGoOn(rule, text) {
  const typed = text.trim();
  if (/^[-+]?[.,]?$/.test(typed)) return typed !== "";
  return /^[1-9]\d*$/.test(typed) && Boolean(rule.valid) && Number(typed) * 10 <= rule.valid[1];
}

/** Holds back what the service says of one half-typed number, until the number is finished. */
export class Typing {
  #names = [];
  #timer;
  #held = null;

  /** Notes an edit. `names` are the inputs that it may have left half typed. */
  edited(names) {
    clearTimeout(this.#timer);
    this.#names = names;
    this.#held = null;
    if (names.length > 0) this.#timer = setTimeout(() => this.finish(), PAUSE_MS);
  }

  /** Keeps `show` for later, and says so, if one of the findings is about the half-typed number. */
  holdsBack(findings, show) {
    if (!findings.some(({ input }) => this.#names.includes(input))) return false;
    this.#held = show;
    return true;
  }

  /** The number is as it was meant, so whatever was held back is shown. */
  finish() {
    const show = this.#held;
    this.edited([]);
    show?.();
  }
}
