import { truncateToWidth, type Component } from "@earendil-works/pi-tui";

/** Lines that the child has drawn. They are cut to fit, since it may not know the width yet, and Pi dies of a wider one. */
export class Lines implements Component {
  #lines: string[] = [];
  #cut?: { width: number; lines: string[] };

  get empty(): boolean {
    return this.#lines.length === 0;
  }

  set(lines: string[]): void {
    if (lines.join("\n") === this.#lines.join("\n")) return;
    this.#lines = lines;
    this.#cut = undefined;
  }

  render(width: number): string[] {
    if (this.#cut?.width !== width)
      this.#cut = { width, lines: this.#lines.map((line) => truncateToWidth(line, width, "")) };
    return this.#cut.lines;
  }

  invalidate(): void {
    // The child redraws them when it hears of the theme.
  }
}
