import { maxPieceLength } from "./lex";
import type { Piece } from "./pieces";

/** The last piece of a growing text, without the half-typed syntax that would show for a moment and then go. */
export function mend(piece: Piece): Piece {
  const { kind, text, closed } = piece;
  if (kind === "plain" || closed || (kind === "prose" && text.length > maxPieceLength)) return piece;
  const lineStart = text.lastIndexOf("\n") + 1;
  const [before, line] = [text.slice(0, lineStart), text.slice(lineStart)];
  if (kind === "fence") return /^ {0,3}[`~]+$/.test(line) ? { ...piece, text: before.slice(0, -1) } : piece;

  // Fences inside a list or a quote.
  const inCode = (before.match(/^[ \t>]*(```|~~~)/gm)?.length ?? 0) % 2 === 1;
  if (inCode) return /^[ \t>]*[`~]*$/.test(line) ? { ...piece, text: before } : piece;
  if (/^[ \t>]*(```|~~~)/.test(line)) return piece;

  const onlyMarks = /^[-+*_=#>`~$|:\\\s]*(\d{1,9}[.)]? ?|\[[ xX]?\]? ?)?$/.test(line);
  const shown = onlyMarks ? before : before + closeSpans(line);
  return { ...piece, text: withoutLoneHead(shown) };
}

/** A table's first row is only text until the row of dashes is there. */
function withoutLoneHead(text: string): string {
  const lines = text.trimEnd().split("\n");
  const isRow = (index: number): boolean => lines.at(index)?.trimStart().startsWith("|") ?? false;
  return isRow(-1) && !isRow(-2) ? lines.slice(0, -1).join("\n") : text;
}

function closeSpans(line: string): string {
  const open: string[] = [];
  let code = "";
  for (const { 0: mark, index } of line.matchAll(/\\.|`+|\*+|~~/g)) {
    const isLast = index + mark.length === line.length;
    if (code) {
      if (mark === code) code = "";
    } else if (mark === open.at(-1) && line[index - 1] !== " ") {
      open.pop();
    } else if (isLast && !mark.startsWith("\\")) {
      line = line.slice(0, index);
    } else if (mark.startsWith("`")) {
      code = mark;
    } else if (/^[\s(]?[*~]+[\p{L}`[]/u.test(line.slice(Math.max(0, index - 1), index + mark.length + 1))) {
      open.push(mark);
    }
  }
  if (!code) line = line.replace(/!?\[([^[\]]*)\]\([^()\s]*$/, "$1");
  return code || open.length > 0 ? line.trimEnd() + code + open.reverse().join("") : line;
}
