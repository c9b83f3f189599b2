/** Runs one job at a time. Starting or cancelling drops the one before, so a late answer is never shown. */
export class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  async run(job, onDone, onFailed) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      const answer = await job(signal);
      if (!signal.aborted) onDone(answer);
    } catch (error) {
      if (!signal.aborted) onFailed(forPeople(error));
    }
  }
}

/** The browser's own errors, such as a parser's, mean nothing to a clinician. They go to the console. */
export function forPeople(error) {
  if (error.name === "Error") return error;
  console.error(error);
  return new Error("The page could not read what it was given. If this happens again, reload the page.");
}
