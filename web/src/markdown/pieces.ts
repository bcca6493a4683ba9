// Cuts Markdown into pieces that can each be read alone. A cut depends only on the lines up to it, so text that grows
// keeps its pieces, and ends with the same ones as if it had come whole.

export interface Piece {
  kind: "prose" | "fence" | "plain";
  /** Of a fence: what stands between its marks. */
  text: string;
  /** What follows a fence's opening mark. */
  info?: string;
  closed?: boolean;
  /** How many items of the same list the pieces before this one hold, and the number of their first. */
  continues?: { items: number; first: number };
}

/** What lies past either of these is plain text. */
export const maxLength = 500_000;
export const maxPieces = 5000;

// A long list or table is cut, which bounds what is read and laid out again when it grows.
const itemsPerPiece = 50;
const listLengthPerPiece = 4000;
const rowsPerPiece = 100;
const tableLengthPerPiece = 25_000;

/** The piece that is being read. */
interface Open {
  start: number;
  fence?: { mark: string; indent: number; info: string };
  /** What ends the formula that this line is in. */
  formula?: string;
  /** `indent` is where the last item's content starts. */
  list?: { sign: string; indent: number; first: number; items: number };
  continues?: Piece["continues"];
  table?: { head: string; rows: number };
  /** A table's head, which each of its later pieces repeats. */
  head?: string;
  previous: string;
}

const fenceMark = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)/s;
const itemMark = /^ {0,3}(\d{1,9})?((?<=\d)[.)]|(?<!\d)[-+*])( {1,4}(?! )|[ \t]|$)/;
const rule = /^ {0,3}([-*_])[ \t]*\1[ \t]*\1(?:\1|[ \t])*$/;
const otherBlock = /^(?: {4}|\s*[>#<])/;
export const cells = (row: string): string[] =>
  row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/);

export class Cutter {
  #text = "";
  /** Where the first line starts that has not been read for good. */
  #at = 0;
  #open: Open = { start: 0, previous: "" };
  #finished: Piece[] = [];

  /** Finished pieces keep their identity for as long as `text` only grows. */
  cut(whole: string): Piece[] {
    if (whole.slice(0, this.#text.length) !== this.#text) return this.#restart(whole);
    this.#text = whole;
    const text = whole.slice(0, maxLength);
    for (let end; this.#finished.length < maxPieces && (end = text.indexOf("\n", this.#at) + 1); this.#at = end) {
      this.#open = this.#read(this.#open, end, this.#finished);
    }

    // The last line may still turn into anything, so it is read into copies.
    const pieces = [...this.#finished];
    const end = pieces.length < maxPieces ? text.length : this.#at;
    const open = end > this.#at ? this.#read(structuredClone(this.#open), end, pieces) : this.#open;
    this.#finish(open, end, pieces);
    if (end < whole.length) pieces.push({ kind: "plain", text: whole.slice(end) });
    return pieces;
  }

  #restart(text: string): Piece[] {
    this.#text = "";
    this.#at = 0;
    this.#open = { start: 0, previous: "" };
    this.#finished = [];
    return this.cut(text);
  }

  #finish({ start, fence, head = "", continues }: Open, end: number, pieces: Piece[], closed = false): void {
    const text = this.#text.slice(start, end);
    if (fence) {
      const code = fence.indent ? text.replace(new RegExp(`^ {1,${fence.indent}}`, "gm"), "") : text;
      const ending = code.endsWith("\r\n") ? 2 : Number(code.endsWith("\n"));
      pieces.push({ kind: "fence", text: code.slice(0, code.length - ending), info: fence.info, closed });
    } else if (text.trim()) {
      pieces.push({ kind: "prose", text: head + text, continues });
    }
  }

  /** Takes in the line that ends at `end`, and returns the piece that is open after it. */
  #read(open: Open, end: number, pieces: Piece[]): Open {
    const line = this.#text.slice(this.#at, end).trimEnd();
    const [, mark, info = ""] = fenceMark.exec(line) ?? [];
    if (open.fence) {
      if (info || !mark?.startsWith(open.fence.mark)) return open;
      this.#finish(open, this.#at, pieces, true);
      return { start: end, previous: "" };
    }

    const { previous, formula, list, table } = open;
    const next = (state: Partial<Open> = {}): Open => {
      this.#finish(open, this.#at, pieces);
      return { start: this.#at, previous: line, ...state };
    };
    open.previous = line;
    open.table = open.formula = undefined;
    if (!line) return open;
    if (formula && !mark) return line.includes(formula) ? open : { ...open, formula };

    const indent = line.search(/[^ ]/);
    if (line[indent] === "\t" || indent >= (list?.indent ?? 4) || indent >= 4) return open;
    if (mark) return next({ start: end, fence: { mark, indent, info: info.trim() } });

    const closer = { $$: "$$", "\\[": "\\]" }[line.slice(indent, indent + 2)];
    if (closer && !line.includes(closer, indent + 2)) return next({ formula: closer });

    const isRule = rule.test(line);
    const [marker, number, sign = "", space = ""] = (isRule ? null : itemMark.exec(line)) ?? [];
    if (marker) {
      const begun = { sign, indent: marker.length + Number(!space), first: Number(number ?? 1), items: 1 };
      if (list?.sign === sign) {
        const before = list.items - (open.continues?.items ?? 0);
        const longer = { ...begun, first: list.first, items: list.items + 1 };
        if (before < itemsPerPiece && this.#at - open.start < listLengthPerPiece) return { ...open, list: longer };
        return next({ list: longer, continues: { items: list.items, first: list.first } });
      }
      const startsList = !previous || list || table || /^ {0,3}#{1,6} /.test(previous) || (space && begun.first === 1);
      if (startsList) return next({ list: begun });
    }
    if (!previous || /^ {0,3}#{1,6} /.test(line) || (list && (isRule || line[indent] === ">"))) return next();
    if (list || isRule || otherBlock.test(line) || !line.includes("|")) return open;

    if (table) {
      const fits = table.rows < rowsPerPiece && this.#at - open.start < tableLengthPerPiece;
      if (fits) return { ...open, table: { ...table, rows: table.rows + 1 } };
      return next({ head: table.head, table: { ...table, rows: 1 } });
    }
    const columns = cells(line);
    const startsTable =
      columns.every((cell) => /^:?-+:?$/.test(cell.trim())) &&
      columns.length === cells(previous).length &&
      !otherBlock.test(previous);
    return startsTable ? { ...open, table: { head: `${previous}\n${line}\n`, rows: 0 } } : open;
  }
}
