import { ChevronRight, CircleX, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { FileName } from "../../editor/FileName";
import { t } from "../../i18n";
import { duration } from "../../i18n/format";
import { Spinner } from "../../kit/controls";
import { useNow } from "../../kit/hooks";
import type { transcript } from "../../wire/types.gen";

/** How to draw a call, or another row that is one line until it is opened. */
export interface Card {
  icon: LucideIcon;
  title: string;
  /** What it works on, such as a path. */
  subject?: string;
  /** The file that the subject names, as "path" or "path:line". */
  file?: string;
  note?: ComponentChildren;
  /** Shown when it is open. */
  body?: () => ComponentChildren;
  /** Shown when it is not. */
  glimpse?: ComponentChildren;
  /** Shown below either. */
  actions?: ComponentChildren;
  /** Starts open. */
  open?: boolean;
  /** Is drawn in a box, as what changes things is. */
  framed?: boolean;
}

export function CardView({ row, card }: { row: transcript.Row; card: Card }): VNode {
  const [chosen, setOpen] = useState<boolean>();
  const { icon: Icon, title, subject, file = "", note, body, glimpse, actions, framed } = card;
  const open = chosen ?? card.open ?? false;
  const content = open ? body?.() : glimpse;
  return (
    <div class={`card ${framed ? "framed" : ""}`}>
      <button
        type="button"
        class="card-head"
        disabled={!body}
        aria-expanded={body && open}
        onClick={() => setOpen(!open)}
      >
        {row.live ? (
          <Spinner />
        ) : row.failed ? (
          <CircleX class="failed" role="img" aria-label={t("Failed")} />
        ) : (
          <Icon />
        )}
        <span class="card-title ellipsis">{title}</span>
        {subject && (
          <code class="card-subject ellipsis">
            <FileName of={file} nested>
              {subject.slice(0, 300)}
            </FileName>
          </code>
        )}
        {note && <span class="card-note ellipsis">{note}</span>}
        {row.live && row.since && <Clock since={row.since} />}
        {body && <ChevronRight class="card-chevron" />}
      </button>
      {content && <div class="card-body">{content}</div>}
      {actions}
    </div>
  );
}

function Clock({ since }: { since: number }): VNode | null {
  const elapsed = useNow(1000) - since;
  return elapsed < 1000 ? null : <span class="card-note card-clock">{duration(elapsed)}</span>;
}

/** A tool's text, as it is. */
export function Output({ text }: { text: string }): VNode {
  return (
    <pre class="output" tabIndex={0}>
      {text.trimEnd()}
    </pre>
  );
}

/** The first of some members that is a string. Models misname arguments, and tools forgive it. */
export function member(object: unknown, ...names: string[]): string {
  const members = Object(object) as Record<string, unknown>;
  return names.map((name) => members[name]).find((value) => typeof value === "string") ?? "";
}
