import { signal, type Signal } from "@preact/signals";
import { call } from "../wire/client";
import type { chats, transcript } from "../wire/types.gen";

/** The rows that this page has. Each is a signal of its own, so that a growing one redraws nothing else. */
export class RowStore {
  readonly count = signal(0);
  /** Changes with each reset, after which an index may name another row. */
  readonly generation = signal(0);
  readonly #chat: string;
  readonly #rows = new Map<number, Signal<transcript.Row | undefined>>();
  #epoch = 0;

  constructor(chat: string) {
    this.#chat = chat;
  }

  at(index: number): Signal<transcript.Row | undefined> {
    const row = this.#rows.get(index) ?? signal<transcript.Row>();
    this.#rows.set(index, row);
    return row;
  }

  ref(index: number): chats.RowRef {
    return { chat: this.#chat, epoch: this.#epoch, index };
  }

  apply({ reset, epoch, count, rows, appended }: transcript.Patch): void {
    if (reset) {
      this.#rows.clear();
      this.generation.value++;
    }
    this.#epoch = epoch;
    this.count.value = count;
    for (const [index, row] of Object.entries(rows)) this.at(Number(index)).value = row;
    for (const [index, text] of Object.entries(appended)) {
      const row = this.at(Number(index));
      row.value &&= { ...row.value, text: row.value.text + text };
    }
  }

  isLoaded(from: number, to: number): boolean {
    while (from < to && this.#rows.get(from)?.peek()) from++;
    return from >= to;
  }

  /** Fetches those that are missing. What a patch has brought meanwhile is newer, and stays. */
  async ensure(from: number, to: number): Promise<void> {
    while (from < to && this.at(from).peek()) from++;
    while (from < to && this.at(to - 1).peek()) to--;
    if (from >= to) return;
    const generation = this.generation.peek();
    const rows = await call("chats.rows", { ...this.ref(from), count: to - from });
    if (generation === this.generation.peek()) rows.forEach((row, i) => (this.at(from + i).value ??= row));
  }
}
