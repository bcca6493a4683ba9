import cmake from "highlight.js/lib/languages/cmake";
import dart from "highlight.js/lib/languages/dart";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import elixir from "highlight.js/lib/languages/elixir";
import groovy from "highlight.js/lib/languages/groovy";
import haskell from "highlight.js/lib/languages/haskell";
import latex from "highlight.js/lib/languages/latex";
import nix from "highlight.js/lib/languages/nix";
import powershell from "highlight.js/lib/languages/powershell";
import protobuf from "highlight.js/lib/languages/protobuf";
import scala from "highlight.js/lib/languages/scala";
import { common, createLowlight } from "lowlight";

export interface Source {
  text: string;
  language: string;
}

/** So many characters in one of code.css's colours, or in none. */
export type Run = [length: number, colour: string];

const more = { cmake, dart, dockerfile, elixir, groovy, haskell, latex, nix, powershell, protobuf, scala };
const lowlight = createLowlight({ ...common, ...more });
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], json: ["jsonl", "json5"], groovy: "gradle", ini: "env" });

const scopes = {
  keyword: "keyword doctag template-tag selector-tag name",
  string: "string regexp char code link",
  constant: "number literal symbol bullet attr attribute variable template-variable selector-attr selector-pseudo",
  title: "title section selector-id selector-class",
  type: "type built_in meta",
  comment: "comment quote",
  added: "addition",
  removed: "deletion",
  "": "subst",
};
const colours = new Map(
  Object.entries(scopes).flatMap(([colour, names]) => names.split(" ").map((name) => [`hljs-${name}`, colour])),
);

type Tree = ReturnType<typeof lowlight.highlight>["children"];

export function highlight({ text, language }: Source): Run[] {
  const runs: Run[] = [];
  const walk = (nodes: Tree, colour: string): void => {
    for (const node of nodes) {
      const last = runs.at(-1);
      if (node.type === "element") {
        const [scope = ""] = node.properties.className as string[];
        walk(node.children, colours.get(scope) ?? colour);
      } else if (node.type === "text") {
        if (last?.[1] === colour) last[0] += node.value.length;
        else runs.push([node.value.length, colour]);
      }
    }
  };
  if (lowlight.registered(language)) walk(lowlight.highlight(language, text).children, "");
  return runs;
}
