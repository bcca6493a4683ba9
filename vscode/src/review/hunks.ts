import type { rewindChanges } from "../../../web/src/wire/types.gen";

/** Lines that are replaced together. They count from 0, in the file as it is. */
export interface Block {
  line: number;
  added: number;
  removed: string[];
}

export interface Hunk {
  /** A new file has none, and is accepted or rejected whole. */
  id?: string;
  /** Where it starts in the earlier version and in the file. */
  start: { before: number; now: number };
  /** Its changed lines, as the patch has them. */
  rows: string;
  blocks: Block[];
}

/** The hunks of a patch that hold a change of the agent's. */
export function hunksOf({ text, hunks: ids, others = [] }: rewindChanges.Patch): Hunk[] {
  const hunks: Hunk[] = [];
  let line = 0;
  let block: Block | undefined;
  for (const row of text.split("\n")) {
    const header = /^@@ -(\d+),\d+ \+(\d+),(\d+)/.exec(row);
    const hunk = hunks.at(-1);
    if (header) {
      line = Number(header[2]) - Math.min(Number(header[3]), 1); // an empty range names the line before it
      hunks.push({ id: ids[hunks.length], start: { before: Number(header[1]), now: line }, rows: "", blocks: [] });
      block = undefined;
    } else if (row.startsWith(" ")) {
      line++;
      block = undefined;
    } else if (hunk && /^[-+]/.test(row)) {
      hunk.rows += row + "\n";
      if (!block) {
        block = { line, added: 0, removed: [] };
        hunk.blocks.push(block);
      }
      if (row.startsWith("-")) block.removed.push(row.slice(1).trimEnd());
      else line = block.line + ++block.added;
    }
  }
  return hunks.filter(({ id }) => id === undefined || !others.includes(id));
}

/** Finds a hunk in a later patch, where it has another id. Typing moves one of its starts, and Accept the other. */
export function findAgain({ rows, start }: Hunk, later: Hunk[]): Hunk | undefined {
  return later.find((it) => it.rows === rows && (it.start.before === start.before || it.start.now === start.now));
}
