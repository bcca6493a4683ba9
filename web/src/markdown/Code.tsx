import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { t } from "../i18n";
import { chunksOf, longestChunk } from "./chunks";
import { languageOf, paint, useColours } from "./colours";
import "./code.css";

/** Highlighted source, without a frame. Its language is named, or else found from its path. */
export function Code({ text, language, path }: { text: string; language?: string; path?: string }): VNode {
  const name = languageOf(language, path);
  const chunks = useMemo(() => chunksOf(text), [text]);
  return (
    <pre class="source" role="group" aria-label={t("Code")} tabIndex={0} data-scrolls-sideways>
      <code>
        {chunks.map((chunk, index) => (
          <Chunk text={chunk} language={name} skippable={index > 0} />
        ))}
      </code>
    </pre>
  );
}

/** Text as it is, of any length. */
export function Plain({ text }: { text: string }): VNode {
  // It wraps, so even one endless line can be cut.
  const parts = useMemo(() => chunksOf(text).flatMap((chunk) => chunk.match(/[^]{1,10000}/gu) ?? []), [text]);
  return (
    <div class="plain-text">
      {parts.map((part) => (
        <Chunk text={part} language="" skippable />
      ))}
    </div>
  );
}

/** The browser lays out a skippable chunk only when it is near the screen. */
function Chunk({ text, language, skippable }: { text: string; language: string; skippable: boolean }): VNode {
  const element = useRef<HTMLSpanElement>(null);
  const runs = useColours(element, text, text.length > longestChunk ? "" : language);
  return useMemo(
    () => (
      <span
        ref={element}
        class={skippable ? "chunk skippable" : "chunk"}
        style={skippable ? { "--lines": text.trimEnd().split("\n").length } : undefined}
      >
        {paint(text, runs)}
      </span>
    ),
    [text, runs, skippable],
  );
}
