/** A unified diff of one file, or else Pi's numbered listing of an edit, or else the whole of a new file. */
export type Change = { patch: string } | { listing: string } | { created: string };

/** Where a patch's first hunk starts. The "---" and "+++" before it are no changes. */
export function firstHunk(patch: string): number {
  const found = /(?<=^\uFEFF?|\n)@@ /.exec(patch);
  return found ? found.index : patch.length;
}

export function countChanges(change: Change): { added: number; removed: number } {
  const text = "created" in change ? change.created : "patch" in change ? change.patch : change.listing;
  const counts = { added: 0, removed: 0 };
  const start = "patch" in change ? firstHunk(text) : 0;
  for (let at = start; at < text.length; at = text.indexOf("\n", at) + 1 || Infinity) {
    if ("created" in change || text[at] === "+") counts.added++;
    else if (text[at] === "-") counts.removed++;
  }
  return counts;
}
