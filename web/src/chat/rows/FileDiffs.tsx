import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { fromGo, plural, t } from "../../i18n";
import { Diff, LineCounts } from "../../markdown/Diff";
import type { filediff } from "../../wire/types.gen";

interface FileDiffsProps {
  set: filediff.Set;
  /** How many files show their lines until they are opened. */
  opened: number;
  foldAfter: number;
}

/** Some changed files, each with its diff. */
export function FileDiffs({ set: { changedFiles = [], unlistedFiles }, opened, foldAfter }: FileDiffsProps): VNode {
  return (
    <div class="file-diffs">
      {changedFiles.map((file, i) => (
        <FileDiff file={file} startsOpen={i < opened && file.status !== "deleted"} foldAfter={foldAfter} />
      ))}
      {unlistedFiles && <p class="muted">{plural(unlistedFiles, "And {n} more file", "And {n} more files")}</p>}
    </div>
  );
}

function FileDiff(props: { file: filediff.File; startsOpen: boolean; foldAfter: number }): VNode {
  const { path, status, note, patch, cut, added, removed } = props.file;
  const [open, setOpen] = useState(props.startsOpen);
  const notes = [status === "created" && t("New"), status === "deleted" && t("Deleted"), note && fromGo(note)];
  return (
    <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{path}</code> <LineCounts added={added} removed={removed} />{" "}
        <span class="muted">{notes.filter(Boolean).join(" · ")}</span>
      </summary>
      {open && patch && <Diff path={path} change={{ patch }} foldAfter={props.foldAfter} />}
      {cut && <p class="muted">{plural(cut, "{n} more line is not shown", "{n} more lines are not shown")}</p>}
    </details>
  );
}
