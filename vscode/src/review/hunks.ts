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
  blocks: Block[];
}

/** The hunks of a patch that hold a change of the agent's. */
export function hunksOf({ text, hunks: ids, others = [] }: rewindChanges.Patch): Hunk[] {
  const hunks: Hunk[] = [];
  let line = 0;
  let block: Block | undefined;
  for (const row of text.split("\n")) {
    const header = /^@@ \S+ \+(\d+),(\d+)/.exec(row);
    if (header) {
      hunks.push({ id: ids[hunks.length], blocks: [] });
      line = Number(header[1]) - Math.min(Number(header[2]), 1); // an empty range names the line before it
      block = undefined;
    } else if (row.startsWith(" ")) {
      line++;
      block = undefined;
    } else if (/^[-+]/.test(row)) {
      if (!block) {
        block = { line, added: 0, removed: [] };
        hunks.at(-1)?.blocks.push(block);
      }
      if (row.startsWith("-")) block.removed.push(row.slice(1).trimEnd());
      else line = block.line + ++block.added;
    }
  }
  return hunks.filter(({ id }) => id === undefined || !others.includes(id));
}
