import type { ComponentChild, RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Run, Source } from "./highlight";
import { Offload } from "./offload";

const highlighter = new Offload<Source, Run[]>(() => import("./highlight.worker?worker&inline"), {
  seconds: 5,
  remembered: 300,
});

/** Grammars know their usual extensions as aliases. */
export function languageOf(named = "", path = ""): string {
  const name = (named || (path.split(/[./\\]/).at(-1) ?? "")).toLowerCase();
  return /^(text|txt|plain|plaintext)$/.test(name) ? "" : name;
}

/** Colours `text` once `element` is near the screen. While the text grows, its start keeps the colours it had. */
export function useColours(element: RefObject<Element | null>, text: string, language: string): Run[] | undefined {
  const [seen, setSeen] = useState(false);
  const [last, setLast] = useState<{ text: string; runs: Run[] }>();
  const [busy, setBusy] = useState(false);
  const wanted = language !== "" && text !== "";

  useEffect(() => {
    if (!wanted || seen || !element.current) return;
    const observer = new IntersectionObserver((entries) => setSeen(entries.some((entry) => entry.isIntersecting)), {
      rootMargin: "100%",
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [wanted, seen]);

  useEffect(() => {
    if (!wanted || !seen || busy || last?.text === text) return;
    setBusy(true);
    void highlighter.run({ text, language }).then(({ value = [] }) => {
      setLast({ text, runs: value });
      setBusy(false);
    });
  }, [wanted, seen, busy, text, language]);

  if (!wanted) return undefined;
  return last && text.startsWith(last.text) ? last.runs : highlighter.known({ text, language })?.value;
}

export function paint(text: string, runs: Run[] = []): ComponentChild[] {
  let at = 0;
  const painted = runs.map(([length, colour]) => {
    const part = text.slice(at, (at += length));
    return colour ? <span class={`syntax-${colour}`}>{part}</span> : part;
  });
  return [...painted, text.slice(at)];
}
