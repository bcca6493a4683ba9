import { ChevronsDown } from "lucide-preact";
import type { ComponentChild, ComponentChildren, VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { Button } from "../kit/controls";
import type { Change } from "./changes";
import { languageOf, paint, useColours } from "./colours";
import type { Run } from "./highlight";
import { rowsOf, type Line, type Row } from "./rows";
import { changedWords, type Extent } from "./words";
import "./code.css";
import "./diff.css";

export interface DiffProps {
  /** For the language. */
  path: string;
  change: Change;
  /** Drawn in each hunk's header. */
  hunkActions?: (index: number) => ComponentChildren;
  /** Shows only so many lines, and a button for the rest. */
  foldAfter?: number;
}

/** How many more rows show at a time. */
const page = 500;
const linesPerGroup = 100;
const maxLineLength = 2000;

export function Diff({ path, change, hunkActions, foldAfter = page }: DiffProps): VNode {
  const [pages, setPages] = useState(0);
  const limit = Math.min(foldAfter, page) + pages * page;
  // Callers make a new `change` each time they draw.
  const { parts, more, digits } = useMemo(() => arrange(change, limit), [...Object.entries(change).flat(), limit]);
  const language = languageOf("", path);
  return (
    <div class={"created" in change ? "diff created" : "diff"} style={{ "--digits": digits }}>
      {parts.map((part) =>
        Array.isArray(part) ? (
          <Group lines={part} language={language} />
        ) : (
          <div class="diff-gap">
            <span class="ellipsis">{part.text}</span>
            {part.hunk !== undefined && hunkActions?.(part.hunk)}
          </div>
        ),
      )}
      {more && (
        <Button kind="quiet" class="diff-more" icon={ChevronsDown} onClick={() => setPages(pages + 1)}>
          {t("Show more lines")}
        </Button>
      )}
    </div>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="line-counts">
      {added > 0 && <ins>+{added}</ins>} {removed > 0 && <del>−{removed}</del>}
    </span>
  );
}

type Part = Exclude<Row, Line> | Line[];

function arrange(change: Change, limit: number): { parts: Part[]; more: boolean; digits: number } {
  const rows = [...rowsOf(change).take(limit + 1)];
  const parts: Part[] = [];
  let highest = 10;
  for (const row of rows.slice(0, limit)) {
    const last = parts.at(-1);
    if (row.kind === "gap") {
      parts.push(row);
      continue;
    }
    if (row.text.length > maxLineLength) row.text = `${row.text.slice(0, maxLineLength)}…`;
    highest = Math.max(highest, row.before ?? 0, row.after ?? 0);
    if (Array.isArray(last) && last.length < linesPerGroup) last.push(row);
    else parts.push([row]);
  }
  return { parts, more: rows.length > limit, digits: String(highest).length };
}

/** Each version of the lines is coloured by itself, as the file had it. */
function Group({ lines, language }: { lines: Line[]; language: string }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const without = (kind: Line["kind"]): Line[] => lines.filter((line) => line.kind !== kind);
  const textOf = (version: Line[]): string => version.map(({ text }) => `${text}\n`).join("");
  const [old, now] = [lines.some(({ kind }) => kind === "removed") ? without("added") : [], without("removed")];
  const oldRuns = useColours(element, textOf(old), language);
  const newRuns = useColours(element, textOf(now), language);

  // Rows are read anew when more are shown, so they are compared by content.
  return useMemo(() => {
    const runs = new Map([...runsByLine(old, oldRuns), ...runsByLine(now, newRuns)]);
    const changed = changedWords(lines);
    return (
      <div ref={element} class="skippable" style={{ "--lines": lines.length }}>
        {lines.map((line) => (
          <div class={`diff-line ${line.kind}`}>
            <span class="diff-number before" data-number={line.before} />
            <span class="diff-number after" data-number={line.after} />
            <span class="diff-text">
              {emphasise(line.text, runs.get(line) ?? [], changed.get(line) ?? [])}
              {line.unended && <span class="diff-remark">{t("No line ending")}</span>}
            </span>
          </div>
        ))}
      </div>
    );
  }, [JSON.stringify(lines), oldRuns, newRuns, t("No line ending")]);
}

function runsByLine(lines: Line[], runs: Run[] = []): [Line, Run[]][] {
  let end = 0;
  return lines.map((line) => [line, clip(runs, end, (end += line.text.length + 1) - 1)]);
}

/** The runs that colour the text from `start` to `end`. */
function clip(runs: Run[], start: number, end: number): Run[] {
  const clipped: Run[] = [];
  let at = 0;
  for (const [length, colour] of runs) {
    if (at >= end) break;
    const overlap = Math.min(end, at + length) - Math.max(start, at);
    if (overlap > 0) clipped.push([overlap, colour]);
    at += length;
  }
  return clipped;
}

function emphasise(text: string, runs: Run[], extents: Extent[]): ComponentChild[] {
  const part = (start: number, end: number): ComponentChild => paint(text.slice(start, end), clip(runs, start, end));
  return [
    ...extents.flatMap(([start, end], index) => [
      part(extents[index - 1]?.[1] ?? 0, start),
      <mark>{part(start, end)}</mark>,
    ]),
    part(extents.at(-1)?.[1] ?? 0, text.length),
  ];
}
