import { Lexer, Tokenizer, type Links, type MarkedOptions, type MarkedToken, type Token, type Tokens } from "marked";

export interface FormulaToken {
  type: "formula";
  raw: string;
  tex: string;
  display: boolean;
}

export type Node = MarkedToken | FormulaToken;

// Past these a piece or a paragraph is plain text: the lexer's time can grow with the square of each.
export const maxPieceLength = 50_000;
export const maxParagraphLength = 10_000;
export const maxMarks = 500;
export const maxDepth = 20;

// As in Pandoc, "$" opens before a non-space, and closes after a non-space and before no digit. That leaves most
// prices and shell variables alone, and `notTex` has the rest.
const dollars = /\$(?![\s$])((?:\\.|[^\\$\n`])+)(?<!\s)\$(?![\w{(])/;
const doubleDollars = /\$\$((?:\\[^]|[^\\$`])+)\$\$/;
const parentheses = /\\\(((?:\\[^()]|[^\\`])+)\\\)/;
const brackets = /\\\[((?:\\[^[\]]|[^\\`])+)\\\]/;
const anyFormula = [dollars, doubleDollars, parentheses, brackets].map(({ source }) => source).join("|");
const formulaAtStart = new RegExp(`^(?:${anyFormula})`);
const everyFormula = new RegExp(anyFormula, "g");

const notTex = [
  /(?<!\\)[-/:=,"]$/, // $dir/$@
  /^[A-Z_]{2}[^\\^]*\.$/, // $NAME.$$
  /^\d[\d.,]* [a-z]{2,} [^\\]*$/, // $10 or 9$
];

function formulaAt(source: string): FormulaToken | undefined {
  const [raw, dollar, double, round, square] = formulaAtStart.exec(source) ?? [];
  if (!raw || (dollar && notTex.some((pattern) => pattern.test(dollar)))) return undefined;
  // "\[1\]" and "\[a note\]" are how Markdown escapes brackets.
  if (square && /^\w[\w ]*$/.test(square)) return undefined;
  return { type: "formula", raw, tex: dollar ?? double ?? round ?? square ?? "", display: Boolean(double ?? square) };
}

class Blocks extends Tokenizer {
  // HTML is text like any other, and formulas take its turn. A block extension would cost code in lists its tabs.
  override html(source: string): Tokens.HTML | undefined {
    const indent = /^ {0,3}/.exec(source)?.[0] ?? "";
    const formula = formulaAt(source.slice(indent.length));
    if (!formula?.display || /\n\s*\n/.test(formula.raw)) return undefined;
    const raw = indent + formula.raw;
    return /^[ \t]*(\n|$)/.test(source.slice(raw.length)) ? ({ ...formula, raw } as unknown as Tokens.HTML) : undefined;
  }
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

const withFormulas = {
  extensions: {
    renderers: {},
    childTokens: {},
    inline: [formulaAt],
    startInline: [(source: string) => source.indexOf("$")],
  },
  // The "*" and "_" of a formula are not emphasis.
  hooks: { emStrongMask: (source: string) => source.replace(everyFormula, (found) => mask(found)) },
} as unknown as MarkedOptions;

const mask = (found: string): string => (formulaAt(found) ? `[${"a".repeat(found.length - 2)}]` : found);

export function lexInline(text: string, links?: Links): Node[] | undefined {
  if (text.length > maxParagraphLength || (text.match(/[*_~`[$<\\]/g)?.length ?? 0) > maxMarks) return undefined;
  const lexer = new BoundedLexer(text.length, /\$|\\[([]/.test(text) ? withFormulas : {});
  if (links) lexer.tokens.links = links;
  return attempt(() => lexer.inlineTokens(text));
}
