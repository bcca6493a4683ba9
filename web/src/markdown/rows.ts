import { firstHunk, type Change } from "./changes";

export interface Line {
  kind: "same" | "added" | "removed";
  text: string;
  /** Its number in the file as it was, and as it is. */
  before?: number;
  after?: number;
  /** It is the file's last line, and has no line ending. */
  unended?: boolean;
}

/** A patch's "@@" line, or where a listing leaves lines out. */
export interface Gap {
  kind: "gap";
  text: string;
  hunk?: number;
}

export type Row = Line | Gap;

const kinds: Partial<Record<string, Line["kind"]>> = { "+": "added", "-": "removed" };

/** Reads no more of the change than is asked for. */
export function rowsOf(change: Change): Generator<Row> {
  if ("patch" in change) return patchRows(change.patch);
  return "listing" in change ? listingRows(change.listing) : createdRows(change.created);
}

function* linesOf(text: string, at = 0): Generator<string> {
  for (let end; at < text.length; at = end) {
    end = text.indexOf("\n", at) + 1 || text.length;
    yield text.slice(at, end).replace(/\r?\n$/, "");
  }
}

function* createdRows(content: string): Generator<Row> {
  let after = 1;
  for (const text of linesOf(content)) yield { kind: "added", text, after: after++ };
}

function* patchRows(patch: string): Generator<Row> {
  let [hunk, before, after] = [0, 0, 0];
  // Held back until the next line, which may be a remark on it.
  let row: Row | undefined;
  for (const line of linesOf(patch, firstHunk(patch))) {
    if (line.startsWith("\\")) {
      if (row && row.kind !== "gap") row.unended = true;
      continue;
    }
    if (row) yield row;
    if (line.startsWith("@@ ")) {
      const [, from = 1, to = 1] = /^@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})/.exec(line) ?? [];
      [before, after] = [Number(from), Number(to)];
      row = { kind: "gap", text: line, hunk: hunk++ };
    } else {
      row = { kind: kinds[line.charAt(0)] ?? "same", text: line.slice(1) };
      if (row.kind !== "added") row.before = before++;
      if (row.kind !== "removed") row.after = after++;
    }
  }
  if (row) yield row;
}

/** An unchanged line of a listing has its old number. */
function* listingRows(listing: string): Generator<Row> {
  let [shift, started, skipped] = [0, false, false];
  for (const line of linesOf(listing)) {
    if (/^ +\.\.\.$/.test(line)) {
      skipped = started;
      continue;
    }
    if (skipped) yield { kind: "gap", text: "⋯" };
    [started, skipped] = [true, false];

    const kind = kinds[line.charAt(0)] ?? "same";
    const [head, digits] = /^[-+ ] *(\d{1,9})(?: |$)/.exec(line) ?? [];
    const [number, text] = [Number(digits), line.slice(head?.length ?? 0)];
    if (!head) yield { kind, text: kind === "same" ? line : line.slice(1) };
    else if (kind === "same") yield { kind, text, before: number, after: number + shift };
    else yield kind === "added" ? { kind, text, after: number } : { kind, text, before: number };
    shift += Number(kind === "added") - Number(kind === "removed");
  }
}
