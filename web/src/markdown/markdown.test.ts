import * as fc from "fast-check";
import { Fragment, type VNode } from "preact";
import { describe, expect, test, vi } from "vitest";
import { drawPiece } from "./blocks";
import { chunksOf } from "./chunks";
import { drawInline, Inline } from "./inline";
import { lexBlocks, lexInline, maxDepth, maxPieceLength } from "./lex";
import { Drawing } from "./Markdown";
import { Cutter, maxLength, maxPieces } from "./pieces";

vi.mock("../preferences", () => ({}));

const seeded = { seed: 1, numRuns: 500 };

/** Elements as tags, and components as their name with the text that they are given. */
function outline(node, links?): string {
  if (Array.isArray(node)) return node.map((child) => outline(child, links)).join("");
  if (!node || typeof node !== "object") return node || "";
  const { type, props } = node as VNode<Record<string, never>>;
  const inside = outline(props.children, links);
  if (type === Fragment) return inside;
  if (type === Inline) return outline(drawInline(props.text, links, props.inCell));
  if (typeof type === "string") return `<${type}${props.start > 1 ? ` ${props.start}` : ""}>${inside}</${type}>`;
  const given = props["aria-label"] ?? props.text ?? props.tex ?? props.source ?? props.target;
  return `{${props["aria-label"] ? "" : `${type.name} `}${given}${inside && `|${inside}`}}`;
}

function finish(text: string, growing = false, drawing = new Drawing()) {
  for (;;) {
    const drawn = drawing.update(text, growing);
    if (!drawn.behind) return drawn;
  }
}

function shown(text: string, growing = false, drawing?: Drawing) {
  const { blocks, links } = finish(text, growing, drawing);
  return outline(blocks, links);
}

test.each([
  ["# A\nb *c* ~~d~~ `e`", "<h1>A</h1><p>b <em>c</em> <del>d</del> <code>e</code></p>"],
  ["\uFEFF# A\r\n\r\n```go\r\nx\r\n```\r\n", "<h1>A</h1>{Fence x}"],
  ["- [x] a\n\n- [ ] b", "<ul><li>{Checked}<p>a</p></li><li>{Not checked}<p>b</p></li></ul>"],
  ["- [x] a\n  - b", "<ul><li>{Checked}<p>a</p><ul><li><p>b</p></li></ul></li></ul>"],
  ["3. a\n\n   ```make\n   \tb\n   ```", "<ol 3><li><p>a</p>{Fence \tb}</li></ol>"],
  ["````md\n```\n\n```\n````", "{Fence ```\n\n```}"],
  ["```mermaid\npie\n```", "{Diagram pie}"],
  ["<script>\n\nalert(1)</script><br>", "<p><script></p><p>alert(1)</script><br></p>"],
  [
    "a|\n-|\nb<br>c",
    "<div><table><thead><tr><th>a</th></tr></thead><tbody><tr><td>b<br></br>c</td></tr></tbody></table></div>",
  ],
  [
    "a|b\n-|-\n| `c || d` | $|e|$ |\n$5|$6|`f\\|g`",
    "<div><table><thead><tr><th>a</th><th>b</th></tr></thead><tbody><tr><td><code>c || d</code></td><td>{Formula |e|}</td></tr>" +
      "<tr><td>$5</td><td>$6|<code>f|g</code></td></tr></tbody></table></div>",
  ],
  ["[a][1] [constructor]\n\n[1]: http://b", "<p>{Link http://b|a} [constructor]</p><p>[1]: http://b</p>"],
  ["$a_1$, \\(b\\) and *c $d*e$*", "<p>{Formula a_1}, {Formula b} and <em>c {Formula d*e}</em></p>"],
  ["so\n$$\na\n=\n- b\n$$\nthen", "<p>so</p>{Formula \na\n=\n- b\n}<p>then</p>"],
  ["\\[ a^2 \\]", "{Formula  a^2 }"],
  ["see \\[1\\]", "<p>see [1]</p>"],
  ["5~10 and 20~30, ~/a and ~/b, ~c~", "<p>5~10 and 20~30, ~/a and ~/b, ~c~</p>"],
  ["**注意：**这个", "<p><strong>注意：</strong>这个</p>"],
  ["**甲：**乙**丙**丁", "<p><strong>甲：</strong>乙<strong>丙</strong>丁</p>"],
  ["这是**“引文”**吗，~~旧。~~新", "<p>这是<strong>“引文”</strong>吗，<del>旧。</del>新</p>"],
  ["用**`a`**和*「b」*です", "<p>用<strong><code>a</code></strong>和<em>「b」</em>です</p>"],
  ["**注意：**use **(a)**는", "<p><strong>注意：</strong>use <strong>(a)</strong>는</p>"],
  ["甲，**乙**，**丙**。a**(b)**c", "<p>甲，<strong>乙</strong>，<strong>丙</strong>。a**(b)**c</p>"],
  ["the $n$th, 5 $\\mu$m", "<p>the {Formula n}th, 5 {Formula \\mu}m</p>"],
  ["$USER, \\(a\\)b, 设$x$", "<p>$USER, {Formula a}b, 设{Formula x}</p>"],
  ["$USER, \\(a\\)($x$)", "<p>$USER, {Formula a}({Formula x})</p>"],
  ["$USER，设$\\pi$，$速度$和$a\\\\[1pt]b$", "<p>$USER，设{Formula \\pi}，{Formula 速度}和{Formula a\\\\[1pt]b}</p>"],
  ["*$USER，设$a*b$*", "<p><em>$USER，设{Formula a*b}</em></p>"],
  ["> [!tip]\n> a\n>\n> b", "<blockquote><p>{Component undefined}Tip</p><p>a</p><p>b</p></blockquote>"],
  ["> [!other]\n> a", "<blockquote><p>[!other]\na</p></blockquote>"],
  [
    "a[^1] b[^N] [^a-z]\n[^1]: one\n[^n]: *two*\n  more",
    "<p>a<sup>1</sup> b<sup>N</sup> [^a-z]</p><p><sup>1</sup> one</p><p><sup>n</sup> <em>two</em>\nmore</p>",
  ],
])("draws %j", (text, expected) => expect(shown(text)).toBe(expected));

test.each([
  "$5 and $10",
  "$5-$10, or 5$ to 10$",
  "US$5, CA$7",
  "$HOME/$USER and $PATH:$GOPATH",
  "${a}${b} or $dir/$file, $a$b",
  'echo "$a" "$@" $? $$',
  "$PREFIX/bin.$$",
  "$(pwd)/$(date)",
])("%j has no formula", (text) => expect(shown(text)).toBe(`<p>${text}</p>`));

test.each([
  ["a **b", "<p>a <strong>b</strong></p>"],
  ["a **b*", "<p>a <strong>b</strong></p>"],
  ["a **", "<p>a </p>"],
  ["a `b *c", "<p>a <code>b *c</code></p>"],
  ["2 * 3 and a*b", "<p>2 * 3 and a*b</p>"],
  ["a [b](http://c", "<p>a b</p>"],
  ["a\n-", "<p>a</p>"],
  ["| a | b |\n|--", ""],
  ["```js\na\n``", "{Fence a}"],
  ["```mermaid\npie\n", "{Fence pie}"],
  ["- ```mermaid\n  pie", "<ul><li>{Fence pie}</li></ul>"],
])("half-typed %j", (text, expected) => expect(shown(text, true)).toBe(expected));

const lines = [
  ...["", "", "", "text", "more **text**", "# h", "---", "===", "> q", "> - q", "    code", "[a]", "[a]: http://b"],
  ...["- a", "* b", "1. c", "2. d", "  - e", "   f", "- [ ] g", "```", "```js", "  ```", "~~~", "````"],
  ...["| a | b |", "|---|---|", "$$", "$x$", "\\[", "\\]", "<div>", "\tt", "-", "😀", "[^1]", "[^1]: n", "> [!NOTE]"],
];
const texts = fc
  .tuple(fc.array(fc.constantFrom(...lines), { maxLength: 40, size: "max" }), fc.constantFrom("\n", "\r\n"))
  .map(([chosen, ending]) => chosen.join(ending));

test("any split of a text streams to the same result as the whole", () => {
  const property = fc.property(texts, fc.array(fc.integer({ min: 1, max: 15 }), { minLength: 1 }), (text, steps) => {
    const drawing = new Drawing();
    for (let at = 0, i = 0; at < text.length; at += steps[i++ % steps.length]) drawing.update(text.slice(0, at), true);
    drawing.update(text, true);
    expect(shown(text, false, drawing)).toBe(shown(text));
  });
  fc.assert(property, seeded);
});

test("a text that is replaced is drawn anew", () => {
  const property = fc.property(texts, texts, (first, second) => {
    const drawing = new Drawing();
    drawing.update(first, true);
    expect(shown(second, false, drawing)).toBe(shown(second));
  });
  fc.assert(property, seeded);
});

test("cutting a text does not change how it reads", () => {
  const block = fc.constantFrom(
    ...["text\nmore", "# h", "h\n===", "***", "> q\nlazy", "> ```\n> a\n> ```", "    code\n\n    more", "$$\na\n$$"],
    ...["- a\n- b", "* a\n\n  b\n* c", "1. a\n   - b\n\n   ```\n   c\n\n   ```\n2. d", "1. a\n  ```\nb\n\nc\n  ```"],
    ...["```js\na\n\n- b\n```", "~~~\n```\n~~~", "| a | b |\n|---|:-:|\n| c | d |"],
  );
  const property = fc.property(fc.array(block), (blocks) => {
    const text = blocks.join("\n\n");
    expect(shown(text)).toBe(outline(drawPiece({ kind: "prose", text }, lexBlocks(text), false)));
  });
  fc.assert(property, seeded);
});

describe("what grows is drawn again only at its end", () => {
  const many = (line: (n: number) => string) => Array.from({ length: 3000 }, (_, n) => line(n + 1)).join("");
  test.each([
    ["paragraphs", many((n) => `row ${n}\n\n`)],
    ["a list", many((n) => `1. row ${n}\n`)],
    ["a table", `| a | b |\n|---|---|\n${many((n) => `| row ${n} | x |\n`)}`],
  ])("%s", (_, text) => {
    const drawing = new Drawing();
    const before = finish(text.slice(0, -4), true, drawing).blocks;
    const after = finish(text, true, drawing).blocks;
    const redrawn = outline(after.filter((block, index) => block !== before[index]));
    expect(redrawn).toContain("row 3000");
    expect(redrawn).not.toContain("row 2900");
    expect(outline(after).match(/row \d+/g)).toHaveLength(3000);
  });

  test("a list's numbers run on", () => expect(shown(many(() => "1. a\n"))).toContain("<ol 2951>"));

  test("code", () => {
    const text = many((n) => `line ${n}\n${n % 700 ? "" : "\n"}`);
    const [before, after] = [chunksOf(text.slice(0, -4)), chunksOf(text)];
    expect(after.length).toBeGreaterThan(3);
    expect(after.slice(0, -1)).toEqual(before.slice(0, -1));
    expect(after.join("")).toBe(text);
  });
});

describe("past a limit, text is plain and whole", () => {
  test.each(["> ", "- "])("nesting of %j", (mark) => {
    expect(lexBlocks(`${mark.repeat(maxDepth - 1)}a`)).toBeDefined();
    expect(shown(`${mark.repeat(5000)}a`)).toBe(`{Plain ${mark.repeat(5000)}a}`);
  });

  test.each(["*", "_", "[", "![", "$", "`", "\\(", "<", "*a ", "[a]("])("a run of %j", (run) => {
    expect(lexInline(`a${run.repeat(2000)}`)).toBeUndefined();
    const text = `a${run.repeat(maxPieceLength)}`;
    expect(shown(text, true)).toBe(`{Plain ${text}}`);
  });

  test("length", () => {
    const text = `${"a".repeat(999)}\n\n`.repeat(3000);
    expect(new Cutter().cut(text).at(-1)).toEqual({ kind: "plain", text: text.slice(maxLength) });
  });

  test("blocks", () => {
    const pieces = new Cutter().cut("a\n\n".repeat(3 * maxPieces));
    expect(pieces).toHaveLength(maxPieces + 2);
    expect(pieces.map(({ text }) => text).join("")).toBe("a\n\n".repeat(3 * maxPieces));
  });
});
