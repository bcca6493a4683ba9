import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { report } from "../kit/toasts";
import type { FormulaToken } from "./lex";

const typesetter = signal<typeof import("./typeset")>();

/** Shows its source until KaTeX is there, and when KaTeX cannot read it. */
export function Formula({ raw, tex, display }: Omit<FormulaToken, "type">): VNode {
  const element = useRef<HTMLSpanElement>(null);
  const [error, setError] = useState<string>();
  const loaded = typesetter.value;
  useEffect(() => {
    if (!loaded) import("./typeset").then((module) => (typesetter.value = module), report);
  }, []);
  useLayoutEffect(() => {
    if (loaded && element.current) setError(loaded.typeset(tex, display, element.current));
  }, [loaded, tex, display]);

  const scroller = { role: "group", "aria-label": t("Formula"), tabIndex: 0, "data-scrolls-sideways": true } as const;
  return (
    <span class={display ? "formula display" : "formula"} {...(display && scroller)}>
      <span ref={element} />
      {(!loaded || error) && <code title={error}>{raw.trim()}</code>}
    </span>
  );
}
