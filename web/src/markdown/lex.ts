import { Lexer, Tokenizer, type Links, type MarkedOptions, type MarkedToken, type Token, type Tokens } from "marked";
import { cells } from "./pieces";

export interface FormulaToken {
  type: "formula";
  raw: string;
  tex: string;
  display: boolean;
}

/** A note, or with the type "citation" the mark that leads to it. */
export interface FootnoteToken {
  type: "footnote" | "citation";
  raw: string;
  label: string;
  text: string;
}

export type Node = MarkedToken | FormulaToken | FootnoteToken;

// Past these a piece or a paragraph is plain text: the lexer's time can grow with the square of each.
export const maxPieceLength = 50_000;
export const maxParagraphLength = 10_000;
export const maxMarks = 500;
export const maxDepth = 20;

// As in Pandoc, "$" opens before a non-space, and closes after a non-space and before no digit. That leaves most
// prices and shell variables alone, and `notTex` has the rest. No formula holds the marks of another.
const dollars = /\$(?![\s$])((?:\\[^()[\]\n]|[^\\$\n`])+)(?<!\s)\$(?![\d_{(])/;
const doubleDollars = /\$\$((?:\\[^]|[^\\$`])+)\$\$/;
const parentheses = /\\\(((?:\\[^()]|[^\\`])+)\\\)/;
const brackets = /\\\[((?:\\[^[\]]|[^\\`])+)\\\]/;
const anyFormula = [dollars, doubleDollars, parentheses, brackets].map(({ source }) => source).join("|");
const formulaAtStart = new RegExp(`^(?:${anyFormula})`);
const everyOpening = /\$|\\[([]/g;

const cjk = String.raw`[\p{sc=Han}\p{sc=Hangul}\u3001-\u30ff\uff00-\uffef]`;
const endsInCjk = new RegExp(`${cjk}$`, "u");

const notTex = [
  /(?<!\\)[-/:=,"]$/, // $dir/$@
  /^[A-Z_]{2}[^\\^]*\.$/, // $NAME.$$
  /^\d[\d.,]* [a-z]{2,} [^\\]*$/, // $10 or 9$
];

function formulaAt(source: string): FormulaToken | undefined {
  const [raw, dollar, double, round, square] = formulaAtStart.exec(source) ?? [];
  if (!raw || (dollar && notTex.some((pattern) => pattern.test(dollar)))) return undefined;
  // Those scripts put no space before a formula, so this "$" opens the next.
  if (dollar && endsInCjk.test(dollar) && /^[\w\\][^$\n]*(?<!\s)\$/.test(source.slice(raw.length))) return undefined;
  // "$a$b" is two variables, while "$n$th" and "$\mu$m" are formulas with an ending.
  const ending = /^[a-z]+/i.exec(source.slice(raw.length))?.[0];
  if (dollar && ending && !/^(th|st|nd|rd|s)$/.test(ending) && !/[\\^]/.test(dollar)) return undefined;
  // "\[1\]" and "\[a note\]" are how Markdown escapes brackets.
  if (square && /^\w[\w ]*$/.test(square)) return undefined;
  return { type: "formula", raw, tex: dollar ?? double ?? round ?? square ?? "", display: Boolean(double ?? square) };
}

const footnote = /^ {0,3}\[\^([^\s\]]+)\]:[ \t]*(.*(?:\n+(?: {2,}|\t)\S.*|\n(?![\s[>#*+|`-]|\d+\. ).+)*)/;

const codeOrFormula = new RegExp(`\`[^\`]+\`|${anyFormula}`, "g");

/** GitHub drops the cells that a row has too many. Here a "|" in code or a formula is text, and so is any other left over. */
function fitRow(row: string, columns: number): string {
  if (cells(row).length <= columns) return row;
  const all = cells(row.replace(codeOrFormula, (span) => span.replace(/(?<!\\)\|/g, "\\|")));
  return `| ${[...all.slice(0, columns - 1), all.slice(columns - 1).join("\\|")].join(" | ")} |`;
}

class Blocks extends Tokenizer {
  override table(source: string): Tokens.Table | undefined {
    const table = super.table(source);
    if (!table) return undefined;
    const { raw, header } = table;
    const fitted = raw.replace(/.+/g, (row) => fitRow(row, header.length));
    return fitted === raw ? table : { ...table, ...super.table(fitted), raw };
  }

  // A note may follow a paragraph without a blank line.
  override paragraph(source: string): Tokens.Paragraph | undefined {
    const whole = super.paragraph(source);
    const note = whole?.raw.search(/\n {0,3}\[\^[^\s\]]+\]:/) ?? -1;
    return note < 0 ? whole : super.paragraph(source.slice(0, note));
  }

  // HTML is text like any other, and formulas and notes take its turn. A block extension would cost code in lists its tabs.
  override html(source: string): Tokens.HTML | undefined {
    const [note, label, text = ""] = footnote.exec(source) ?? [];
    if (note)
      return { type: "footnote", raw: note, label, text: text.replace(/^[ \t]+/gm, "") } as unknown as Tokens.HTML;
    const indent = /^ {0,3}/.exec(source)?.[0] ?? "";
    const formula = formulaAt(source.slice(indent.length));
    if (!formula?.display || /\n\s*\n/.test(formula.raw)) return undefined;
    const raw = indent + formula.raw;
    return /^[ \t]*(\n|$)/.test(source.slice(raw.length)) ? ({ ...formula, raw } as unknown as Tokens.HTML) : undefined;
  }
}

const punctuation = String.raw`(?![*_~])[\p{P}\p{S}]`;
const marks = String.raw`(?:\*+|~~)`;
const marksBeforeCjk = new RegExp(`^${marks}${cjk}`, "u");
/** Punctuation beside a run of marks, where Chinese, Japanese or Korean text is on either side of that. */
const besideCjkMarks = new RegExp(
  [
    `${punctuation}(?=${marks}${cjk})`,
    `(?=${cjk})${punctuation}(?=${marks}[^\\s*~])`,
    `${punctuation}(?<=${cjk}${marks}.)`,
  ].join("|"),
  "gu",
);

/** Those scripts have no spaces to set emphasis off, so it may start and end at punctuation beside them. */
class Inlines extends Tokenizer {
  override emStrong(source: string, masked: string, before = ""): Tokens.Em | Tokens.Strong | undefined {
    return super.emStrong(source, masked, source.startsWith("*") && opensBesideCjk(source, before) ? " " : before);
  }

  // One tilde is a range or a home directory.
  override del(source: string, masked: string, before = ""): Tokens.Del | undefined {
    if (!source.startsWith("~~")) return undefined;
    return super.del(source, masked, opensBesideCjk(source, before) ? " " : before);
  }
}

function opensBesideCjk(source: string, before: string): boolean {
  return endsInCjk.test(before) || marksBeforeCjk.test(source);
}

/** Gives up on text that nests too deeply, or that has it read the same part again and again. */
class BoundedLexer extends Lexer {
  #depth = 0;
  #allowance: number;

  constructor(length: number, options: MarkedOptions) {
    super({ gfm: true, ...options });
    this.#allowance = 1000 + length * maxDepth;
  }

  override blockTokens<T extends Token[]>(source: string, tokens?: T, clipped?: boolean): T {
    return this.#descend(source, () => super.blockTokens(source, tokens, clipped) as T);
  }

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    return this.#descend(source, () => super.inlineTokens(source, tokens));
  }

  #descend<T>(source: string, lex: () => T): T {
    this.#allowance -= source.length;
    if (++this.#depth > maxDepth || this.#allowance < 0) throw new RangeError("too intricate");
    const tokens = lex();
    this.#depth--;
    return tokens;
  }
}

function attempt(lex: () => Token[]): Node[] | undefined {
  try {
    return lex() as Node[];
  } catch {
    return undefined;
  }
}

/** Leaves the text inside each block to `lexInline`. Returns nothing for a piece past the limits. */
export function lexBlocks(text: string): Node[] | undefined {
  if (text.length > maxPieceLength) return undefined;
  const lexer = new BoundedLexer(text.length, { tokenizer: new Blocks() });
  return attempt(() => lexer.blockTokens(text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")));
}

/** `links` has each note under "^" and its label. A mark without a note may be a regular expression. */
function citationAt(source: string, links: Links): FootnoteToken | undefined {
  const [raw, label = ""] = /^\[\^([^\s\]]+)\]/.exec(source) ?? [];
  const note = raw ? links[`^${label.toLowerCase()}`] : undefined;
  return raw && note ? { type: "citation", raw, label, text: note.title ?? "" } : undefined;
}

function inlineOptions(text: string, links?: Links): MarkedOptions {
  const formulas = /\$|\\[([]/.test(text);
  const inline = [
    ...(formulas ? [formulaAt] : []),
    ...(links && text.includes("[^") ? [(source: string) => citationAt(source, links)] : []),
  ];
  const startInline = formulas ? [(source: string) => source.indexOf("$")] : undefined;
  // The "*" and "_" of a formula are not emphasis.
  const emStrongMask = (source: string): string =>
    (formulas ? maskFormulas(source) : source).replace(besideCjkMarks, ({ length }) => "a".repeat(length));
  return {
    tokenizer: new Inlines(),
    extensions: { renderers: {}, childTokens: {}, inline, startInline },
    hooks: { emStrongMask },
  } as unknown as MarkedOptions;
}

function maskFormulas(source: string): string {
  let masked = "";
  for (const { index } of source.matchAll(everyOpening)) {
    const raw = index < masked.length ? undefined : formulaAt(source.slice(index))?.raw;
    if (raw) masked += `${source.slice(masked.length, index)}[${"a".repeat(raw.length - 2)}]`;
  }
  return masked + source.slice(masked.length);
}

export function lexInline(text: string, links?: Links): Node[] | undefined {
  if (text.length > maxParagraphLength || (text.match(/[*_~`[$<\\]/g)?.length ?? 0) > maxMarks) return undefined;
  const lexer = new BoundedLexer(text.length, inlineOptions(text, links));
  if (links) lexer.tokens.links = links;
  return attempt(() => lexer.inlineTokens(text));
}
