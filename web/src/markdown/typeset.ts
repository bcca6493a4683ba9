import katex, { type KatexOptions } from "katex";
import "katex/dist/katex.css";
import { t } from "../i18n";

const maxLength = 4000;
const options: KatexOptions = {
  trust: false,
  strict: "ignore",
  maxExpand: 1000,
  maxSize: 20,
  errorColor: "var(--danger)",
};

// A few macros that repeat their arguments grow exponentially, well within any limit on expansions.
const definesMacro = /\\(?:[gex]?def|let|futurelet|(?:new|renew|provide)command)(?![a-zA-Z])/;

/** Fills `element` with the formula, or empties it and returns why not. */
export function typeset(tex: string, displayMode: boolean, element: HTMLElement): string | undefined {
  element.replaceChildren();
  if (tex.length > maxLength) return t("The formula is longer than {n} characters", { n: maxLength });
  if (definesMacro.test(tex)) return t("A formula cannot define macros");
  try {
    katex.render(tex, element, { ...options, displayMode });
    return undefined;
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}
