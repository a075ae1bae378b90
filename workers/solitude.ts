// Lets a job run with no other beside it. When a worker dies, every job that it held is a suspect,
// and only one that kills a worker all by itself is to blame.

export class Solitude {
  readonly #running = new Set<Promise<unknown>>();
  /** Settles when the last job that wants to be alone has ended. */
  #turn: Promise<unknown> = Promise.resolve();

  inCompany<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    const ended: Promise<unknown> = result.catch(() => {}).then(() => this.#running.delete(ended));
    this.#running.add(ended);
    return result;
  }

  alone<T>(work: () => Promise<T>): Promise<T> {
    const result = Promise.all([this.#turn, ...this.#running]).then(work);
    this.#turn = result.catch(() => {});
    return result;
  }
}
