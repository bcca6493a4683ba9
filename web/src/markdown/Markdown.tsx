import type { Links } from "marked";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { drawPiece } from "./blocks";
import { Definitions } from "./inline";
import { lexBlocks, type Node } from "./lex";
import { mend } from "./mend";
import { Cutter, maxLength, type Piece } from "./pieces";
import "./markdown.css";

/** How much new text one task draws. */
const stride = 12_000;

/** `growing` says that more text will be appended. */
export function Markdown({ text, growing = false }: { text: string; growing?: boolean }): VNode {
  const [drawing] = useState(() => new Drawing());
  const [round, setRound] = useState(0);
  const { blocks, links, behind } = useMemo(() => drawing.update(text, growing), [text, growing, round]);
  useEffect(() => {
    if (!behind) return;
    const timer = setTimeout(() => setRound(round + 1));
    return () => clearTimeout(timer);
  }, [behind, round]);
  return (
    <div class="markdown">
      <Definitions.Provider value={links}>{blocks}</Definitions.Provider>
    </div>
  );
}

function definedBy(token: Node): [string, Links[string]][] {
  if (token.type === "footnote") return [[`^${token.label.toLowerCase()}`, { href: "", title: token.text }]];
  return token.type === "def" ? [[token.tag, { href: token.href, title: token.title }]] : [];
}

/** Hands out the same vnode for a finished piece each time, which Preact then skips. */
export class Drawing {
  #cutter = new Cutter();
  #reach = 0;
  #drawn: { piece: Piece; block: VNode; defines: [string, Links[string]][] }[] = [];
  #links: Links | undefined;
  #linksKey = "[]";

  update(text: string, growing: boolean): { blocks: VNode[]; links: Links | undefined; behind: boolean } {
    this.#reach = this.#reach >= maxLength ? text.length : Math.min(text.length, this.#reach + stride);
    const behind = this.#reach < text.length;
    const pieces = this.#cutter.cut(text.slice(0, this.#reach));
    const last = pieces.at(-1);
    if (last && (growing || behind)) pieces[pieces.length - 1] = mend(last);

    this.#drawn = pieces.map((piece, index) => {
      const known = this.#drawn[index];
      if (known?.piece === piece) return known;
      const tokens = piece.kind === "prose" ? lexBlocks(piece.text) : undefined;
      const unfinished = (growing || behind) && index === pieces.length - 1;
      const defines = (unfinished ? [] : (tokens ?? [])).flatMap(definedBy);
      return { piece, block: drawPiece(piece, tokens, unfinished), defines };
    });
    this.#collectLinks();
    return { blocks: this.#drawn.map(({ block }) => block), links: this.#links, behind };
  }

  #collectLinks(): void {
    const entries = this.#drawn.flatMap(({ defines }) => defines);
    const key = JSON.stringify(entries);
    if (key === this.#linksKey) return;
    this.#linksKey = key;
    // The first definition of a label counts.
    this.#links = Object.setPrototypeOf(Object.fromEntries(entries.reverse()), null) as Links;
  }
}
