import { ChevronRight, Files } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../../i18n";
import { Spinner } from "../../kit/controls";
import type { transcript } from "../../wire/types.gen";
import { baseName } from "../notices";
import { toolCard } from "./toolCards";

/** A call that only looked at files, and has nothing that the person must see. */
export function isRead(row: transcript.Row | undefined): row is transcript.Row {
  return row?.kind === "call" && !row.failed && !row.images && ["read", "grep", "find", "ls"].includes(row.name ?? "");
}

/** A run of reads as one line, which opens to its children. */
export function Reads({ rows, children }: { rows: transcript.Row[]; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  const subjects = (rows: transcript.Row[]): string[] => rows.map((row) => toolCard(row).subject ?? "");
  const files = [...new Set(subjects(rows.filter(({ name }) => name === "read")))];
  const searches = subjects(rows.filter(({ name }) => name !== "read"));
  const title = [
    files.length > 0 && plural(files.length, "Read {n} file", "Read {n} files"),
    searches.length > 0 && plural(searches.length, "{n} search", "{n} searches"),
  ];
  return (
    <div class="row row-call row-reads">
      <button type="button" class="card-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        {rows.some(({ live }) => live) ? <Spinner /> : <Files />}
        <span class="card-title ellipsis">{title.filter(Boolean).join(", ")}</span>
        <code class="card-subject ellipsis">{[...files.map(baseName), ...searches].join(", ").slice(0, 300)}</code>
        <ChevronRight class="card-chevron" />
      </button>
      {open && <div class="reads">{children}</div>}
    </div>
  );
}
