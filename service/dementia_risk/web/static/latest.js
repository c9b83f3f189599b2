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
      if (!signal.aborted) onFailed(error);
    }
  }
}
