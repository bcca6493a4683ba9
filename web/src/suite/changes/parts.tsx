import { Check, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import { useChat } from "../../chat/store";
import { fromGo, t } from "../../i18n";
import { Badge, IconButton } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { LineCounts } from "../../markdown/Diff";
import type { rewindChanges } from "../../wire/types.gen";
import { Spelled } from "../Spelled";

export function Counts({ files }: { files: rewindChanges.File[] }): VNode {
  const added = files.reduce((sum, file) => sum + file.added, 0);
  const removed = files.reduce((sum, file) => sum + file.removed, 0);
  return <LineCounts added={added} removed={removed} />;
}

/** The cells of a file's line. */
export function FileCells({ file }: { file: rewindChanges.File }): VNode {
  const [letter, tone, status] = {
    created: ["A", "success", t("Created")],
    modified: ["M", "warning", t("Modified")],
    deleted: ["D", "danger", t("Deleted")],
  }[file.status];
  const cut = file.path.lastIndexOf("/");
  return (
    <>
      <span class={`file-status tone-${tone ?? ""}`} role="img" aria-label={status} title={status}>
        {letter}
      </span>
      <span class="ellipsis grows" title={file.path}>
        <Spelled text={file.path.slice(cut + 1)} />{" "}
        <span class="muted">{cut > 0 && <Spelled text={file.path.slice(0, cut)} />}</span>
      </span>
      {file.caution && <Badge tone="warning">{fromGo(file.caution)}</Badge>}
      <Counts files={[file]} />
    </>
  );
}

export function FileActions({ file }: { file: rewindChanges.File }): VNode {
  const chat = useChat();
  const choice = { file: String(file.id) };
  // The second click of a double one would hit the file that has moved up.
  const once = (action: "rewind.revert" | "rewind.accept") => (event: MouseEvent) => {
    if (event.detail < 2) attempt(chat.act(action, choice));
  };
  return (
    <span class="line-actions">
      <IconButton
        icon={Undo2}
        label={t("Revert {file}", { file: file.path })}
        disabled={useWorking()}
        onClick={once("rewind.revert")}
      />
      <IconButton icon={Check} label={t("Accept {file}", { file: file.path })} onClick={once("rewind.accept")} />
    </span>
  );
}

/** Nothing is put back while an agent works. */
export function useWorking(): boolean {
  const { running, state } = useChat().status.value;
  return running || Boolean(state.subagentCount);
}
