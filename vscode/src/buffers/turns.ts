import { until } from "../until";

/** How often a condition is given another turn, at the least. */
const retryMs = 5000;

/** Runs the work on one file one piece at a time. */
export class Turns {
  readonly #beforeEach: () => Promise<void>;
  #last: Promise<unknown> = Promise.resolve();

  constructor(beforeEach: () => Promise<void>) {
    this.#beforeEach = beforeEach;
  }

  take<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(async () => {
      await this.#beforeEach();
      return work();
    });
    this.#last = done.catch(() => undefined); // the caller hears of it
    return done;
  }

  /** Waits for a condition outside the queue, since what it waits for may need a turn. */
  async takeOnce(isReady: () => boolean, work: () => Promise<void>): Promise<void> {
    const tryWork = async (): Promise<boolean> => isReady() && work().then(() => true);
    while (!(await this.take(tryWork))) await until(isReady, retryMs);
  }
}
