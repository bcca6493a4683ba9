import type { Row } from "./rows";

export type Extent = [start: number, end: number];

/** The comparison takes the product of the two lines' words. */
const maxWords = 120;

/** Pairs the lines of each replacement in order, and finds what differs within each pair. */
export function changedWords(rows: Row[]): Map<Row, Extent[]> {
  const changed = new Map<Row, Extent[]>();
  let removed: Row[] = [];
  rows.forEach((row, index) => {
    if (row.kind !== "added" && rows[index - 1]?.kind !== "removed") removed = [];
    if (row.kind === "removed") removed.push(row);
    else if (row.kind !== "added") removed = [];
    const partner = row.kind === "added" && removed.shift();
    const found = partner && compare(partner.text, row.text);
    if (found) changed.set(partner, found[0]).set(row, found[1]);
  });
  return changed;
}

/** Returns nothing for lines that have too little in common for emphasis to help. */
export function compare(before: string, after: string): [Extent[], Extent[]] | undefined {
  const [old, now] = [wordsOf(before), wordsOf(after)];
  if (old.length > maxWords || now.length > maxWords) return undefined;

  // The longest common subsequence of what follows each two words.
  const table = new Uint8Array((old.length + 1) * (now.length + 1));
  const cell = (i: number, j: number): number => i * (now.length + 1) + j;
  const common = (i: number, j: number): number => table[cell(i, j)] ?? 0;
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      table[cell(i, j)] = old[i] === now[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }

  const [left, right] = [new Side(before), new Side(after)];
  let kept = 0;
  for (let i = 0, j = 0; i < old.length || j < now.length;) {
    if (old[i] === now[j]) {
      kept += old[i]?.trim().length ?? 0;
      left.pass(old[i++]);
      right.pass(now[j++]);
    } else if (j === now.length || (i < old.length && common(i + 1, j) >= common(i, j + 1))) left.mark(old[i++]);
    else right.mark(now[j++]);
  }
  return kept * 4 >= Math.min(before.trim().length, after.trim().length) ? [left.extents, right.extents] : undefined;
}

function wordsOf(line: string): string[] {
  const words = line.matchAll(/\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}_]){1,100}|\s+|[^]/gu);
  return Array.from(words.take(maxWords + 1), ([word]) => word);
}

class Side {
  readonly extents: Extent[] = [];
  readonly #line: string;
  #at = 0;

  constructor(line: string) {
    this.#line = line;
  }

  pass(word = ""): void {
    this.#at += word.length;
  }

  /** Changed words with only space between them read as one change. */
  mark(word = ""): void {
    const last = this.extents.at(-1);
    if (last && !this.#line.slice(last[1], this.#at).trim()) last[1] = this.#at + word.length;
    else this.extents.push([this.#at, this.#at + word.length]);
    this.pass(word);
  }
}
