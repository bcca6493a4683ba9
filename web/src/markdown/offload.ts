// Highlighting and diagrams run in workers: no input can stall the page there, and one that takes too long is ended.
// Each worker is one inlined file, the only kind that a VS Code webview can start.

export interface Outcome<T> {
  value?: T;
  error?: string;
  timedOut?: boolean;
}

type Load = () => Promise<{ default: new () => Worker }>;

/** Runs jobs in a worker one at a time, and remembers the latest outcomes. */
export class Offload<Job, T> {
  readonly #load: Load;
  readonly #limits: { seconds: number; remembered: number };
  readonly #outcomes = new Map<string, Outcome<T>>();
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(load: Load, limits: { seconds: number; remembered: number }) {
    this.#load = load;
    this.#limits = limits;
  }

  known(job: Job): Outcome<T> | undefined {
    return this.#outcomes.get(JSON.stringify(job));
  }

  /** Never rejects. */
  run(job: Job): Promise<Outcome<T>> {
    const outcome = this.#queue
      .then(async () => this.#remember(job, this.known(job) ?? (await this.#ask(job))))
      // A worker that could not be loaded is tried again next time.
      .catch((error: unknown) => ({ error: String(error) }));
    this.#queue = outcome;
    return outcome;
  }

  #remember(job: Job, outcome: Outcome<T>): Outcome<T> {
    const key = JSON.stringify(job);
    this.#outcomes.delete(key);
    this.#outcomes.set(key, outcome);
    const [oldest = ""] = this.#outcomes.keys();
    if (this.#outcomes.size > this.#limits.remembered) this.#outcomes.delete(oldest);
    return outcome;
  }

  async #ask(job: Job): Promise<Outcome<T>> {
    const worker = (this.#worker ??= new (await this.#load()).default());
    const { promise, resolve, reject } = Promise.withResolvers<Outcome<T>>();
    const end = (): void => {
      worker.terminate();
      this.#worker = undefined;
    };
    const timer = setTimeout(() => {
      end();
      resolve({ timedOut: true });
    }, this.#limits.seconds * 1000);
    worker.onmessage = ({ data }: MessageEvent<Outcome<T>>) => resolve(data);
    worker.onerror = ({ message }) => {
      end();
      reject(new Error(message));
    };
    worker.postMessage(job);
    return promise.finally(() => clearTimeout(timer));
  }
}

/** The worker's side. */
export function serve(work: (job: never) => unknown): void {
  onmessage = async ({ data }) => {
    try {
      postMessage({ value: await work(data as never) });
    } catch (error) {
      postMessage({ error: error instanceof Error ? error.message : String(error) });
    }
  };
}
