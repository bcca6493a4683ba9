import { Image } from "lucide-preact";
import type { Links } from "marked";
import { createContext, h, type ComponentChild, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { asFileName, withFileNames } from "../editor/FileName";
import { t } from "../i18n";
import { Formula } from "./Formula";
import { lexInline, type Node } from "./lex";
import { Link } from "./Link";

/** What "[label]: address" lines define, anywhere in the text. */
export const Definitions = createContext<Links | undefined>(undefined);

export function Inline({ text, inCell = false }: { text: string; inCell?: boolean }): VNode {
  const defined = useContext(Definitions);
  const links = text.includes("]") ? defined : undefined;
  return useMemo(() => <>{drawInline(text, links, inCell)}</>, [text, links, inCell]);
}

export function drawInline(text: string, links: Links | undefined, inCell: boolean): ComponentChild {
  const draw = (token: Node, linked = false): ComponentChild => {
    const inside = (within = linked): ComponentChild =>
      ("tokens" in token ? (token.tokens as Node[]) : []).map((child) => draw(child, within));
    switch (token.type) {
      case "text":
        return linked ? decodeEntities(token.raw) : withFileNames(decodeEntities(token.raw));
      case "escape":
        return token.text;
      case "strong":
      case "em":
      case "del":
        return h(token.type, null, inside());
      case "codespan":
        return <code>{linked ? token.text : asFileName(token.text)}</code>;
      case "br":
        return <br />;
      case "html":
        return inCell && /^<br ?\/?>$/i.test(token.raw) ? <br /> : token.raw;
      case "link":
        return <Link target={decodeEntities(token.href)}>{inside(true)}</Link>;
      case "image":
        return (
          <span class="markdown-image" title={t("Images in a reply are not loaded")}>
            <Image role="img" aria-label={t("Image")} />
            {decodeEntities(token.text)} <span class="muted">{token.href.replace(/(?<=^.{120}).+/s, "…")}</span>
          </span>
        );
      case "formula":
        return <Formula {...token} />;
      case "citation":
        return (
          <sup class="footnote-mark" title={token.text}>
            {token.label}
          </sup>
        );
      default:
        return token.raw;
    }
  };
  return lexInline(text, links)?.map((token) => draw(token)) ?? text;
}

// The browser has the table of names. It is shown nothing but the entities, in a document that runs nothing.
function decodeEntities(text: string): string {
  const entity = /&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});/gi;
  const found = text.match(entity);
  if (!found) return text;
  const { body } = new DOMParser().parseFromString(`<p>${found.join("<p>")}`, "text/html");
  const decoded = Array.from(body.children, (paragraph) => paragraph.textContent).values();
  return text.replace(entity, (name) => {
    const character = decoded.next().value ?? name;
    // HTML reads the "&not" of an unknown "&notit;". Markdown does not.
    return character.length > 1 && character.endsWith(";") ? name : character;
  });
}
