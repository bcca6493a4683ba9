import {
  Info,
  Lightbulb,
  MessageSquareWarning,
  OctagonAlert,
  Square,
  SquareCheck,
  TriangleAlert,
  type LucideIcon,
} from "lucide-preact";
import type { Tokens } from "marked";
import { h, type ComponentChild, type VNode } from "preact";
import { t } from "../i18n";
import type { Tone } from "../kit/controls";
import { Plain } from "./Code";
import { Diagram } from "./Diagram";
import { Fence } from "./Fence";
import { Formula } from "./Formula";
import { Inline } from "./inline";
import type { Node } from "./lex";
import type { Piece } from "./pieces";

/** `tokens` are those of a piece of prose that is within the limits. */
export function drawPiece(piece: Piece, tokens: Node[] | undefined, unfinished: boolean): VNode {
  if (piece.kind === "fence") return <>{fence(piece.text, piece.info, piece.closed === true || !unfinished)}</>;
  return <>{tokens ? blocks(tokens, unfinished, piece.continues) : <Plain text={piece.text} />}</>;
}

function fence(text: string, info: string | undefined, closed: boolean): VNode {
  const language = /^[^\s{:,]*/.exec(info ?? "")?.[0] ?? "";
  if (closed && language.toLowerCase() === "mermaid") return <Diagram source={text} />;
  return <Fence text={text} language={language} />;
}

function blocks(tokens: Node[], unfinished: boolean, continues?: Piece["continues"]): ComponentChild[] {
  const drawn = tokens.filter(({ type }) => type !== "space" && type !== "checkbox");
  return drawn.map((token, index) =>
    block(token, unfinished && index === drawn.length - 1, index === 0 ? continues : undefined),
  );
}

function block(token: Node, unfinished: boolean, continues: Piece["continues"]): ComponentChild {
  switch (token.type) {
    // An item's text is a paragraph in tight lists too, so that a list which turns out loose does not jump.
    case "text":
    case "paragraph": {
      const box = token.tokens?.[0]?.type === "checkbox" ? token.tokens[0].raw : "";
      return (
        <p>
          <Inline text={token.text.slice(box.length)} />
        </p>
      );
    }
    case "heading":
      return h(`h${token.depth}`, null, <Inline text={token.text} />);
    case "code":
      return fence(token.text.replace(/\n$/, ""), token.lang, !unfinished || /\n *(```|~~~)+\s*$/.test(token.raw));
    case "formula":
      return <Formula {...token} />;
    case "blockquote":
      return quote(token.tokens as Node[], unfinished);
    case "footnote":
      return (
        <p class="footnote">
          <sup class="footnote-mark">{token.label}</sup> <Inline text={token.text} />
        </p>
      );
    case "list":
      return list(token, unfinished, continues);
    case "table":
      return table(token);
    case "hr":
      return <hr />;
    default:
      // A link's definition shows, or prose that looks like one would be lost.
      return <p class="muted">{token.raw.trim()}</p>;
  }
}

/** GitHub's alerts, by the word that opens their quote. */
function alertNamed(word: string): { icon: LucideIcon; title: string; tone: Tone } | undefined {
  const alerts = {
    NOTE: { icon: Info, title: t("Note"), tone: "accent" },
    TIP: { icon: Lightbulb, title: t("Tip"), tone: "success" },
    IMPORTANT: { icon: MessageSquareWarning, title: t("Important"), tone: "accent" },
    WARNING: { icon: TriangleAlert, title: t("Warning"), tone: "warning" },
    CAUTION: { icon: OctagonAlert, title: t("Caution"), tone: "danger" },
  } as const;
  return new Map(Object.entries(alerts)).get(word.toUpperCase());
}

function quote(tokens: Node[], unfinished: boolean): VNode {
  const [first, ...rest] = tokens;
  const [, word = "", text = ""] = (first?.type === "paragraph" && /^\[!(\w+)\](?:\s+|$)(.*)/s.exec(first.text)) || [];
  const alert = word && alertNamed(word);
  if (!alert) return <blockquote>{blocks(tokens, unfinished)}</blockquote>;
  return (
    <blockquote class={`markdown-alert tone-${alert.tone}`}>
      <p class="markdown-alert-title">
        <alert.icon />
        {alert.title}
      </p>
      {blocks(text ? [{ type: "text", raw: text, text }, ...rest] : rest, unfinished)}
    </blockquote>
  );
}

function list({ ordered, start, items }: Tokens.List, unfinished: boolean, continues: Piece["continues"]): VNode {
  const children = items.map(({ task, checked, tokens }, index) => {
    const Box = checked ? SquareCheck : Square;
    return (
      <li class={task ? "task" : undefined}>
        {task && <Box role="img" aria-label={checked ? t("Checked") : t("Not checked")} />}
        {blocks(tokens as Node[], unfinished && index === items.length - 1)}
      </li>
    );
  });
  const continued = continues && "continued";
  if (!ordered) return <ul class={continued}>{children}</ul>;
  const first = continues ? continues.first + continues.items : Number(start);
  return (
    <ol class={continued} start={first} style={{ "--digits": String(first + items.length - 1).length }}>
      {children}
    </ol>
  );
}

function table({ header, rows }: Tokens.Table): VNode {
  const row = (cells: Tokens.TableCell[], Cell: "th" | "td"): VNode => (
    <tr>
      {cells.map(({ text, align }) => (
        <Cell class={align ? `to-${align}` : undefined}>
          <Inline text={text} inCell />
        </Cell>
      ))}
    </tr>
  );
  return (
    <div class="markdown-table" role="group" aria-label={t("Table")} tabIndex={0} data-scrolls-sideways>
      <table>
        <thead>{row(header, "th")}</thead>
        <tbody>{rows.map((cells) => row(cells, "td"))}</tbody>
      </table>
    </div>
  );
}
