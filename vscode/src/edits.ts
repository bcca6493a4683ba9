import type { SecretStorage } from "vscode";

/**
 * The unsaved edits of each folder's Settings panel, which VS Code closes without asking. They may hold a key, so they
 * are kept in its secret storage.
 */
export class UnsavedEdits {
  readonly #storage: SecretStorage;
  /** What is yet to be stored, by folder. */
  readonly #waiting = new Map<string, string>();
  #storing: Promise<unknown> = Promise.resolve();

  constructor(storage: SecretStorage) {
    this.#storage = storage;
  }

  async read(folder: string): Promise<string> {
    await this.#storing;
    return (await this.#storage.get(keyOf(folder))) ?? "";
  }

  /** Empty text forgets them. Of the edits that come during one write, only the last is written. */
  keep(folder: string, text: string): Promise<void> {
    this.#waiting.set(folder, text);
    const stored = this.#storing.then(async () => {
      const latest = this.#waiting.get(folder);
      if (latest === undefined) return;
      this.#waiting.delete(folder);
      await (latest ? this.#storage.store(keyOf(folder), latest) : this.#storage.delete(keyOf(folder)));
    });
    this.#storing = stored.catch(() => undefined); // the caller hears of it
    return stored;
  }
}

function keyOf(folder: string): string {
  return `unsavedSettings.v1:${folder}`;
}
