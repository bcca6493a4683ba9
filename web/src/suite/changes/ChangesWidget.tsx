import { CheckCheck, FileDiff, Files, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { useChat } from "../../chat/store";
import { plural, t } from "../../i18n";
import { Button } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { call, inEditor } from "../../wire/client";
import type { rewindChanges } from "../../wire/types.gen";
import { usePanel } from "../openPanel";
import { useFolding, Widget } from "../Widget";
import { Counts, FileActions, FileCells, useWorking } from "./parts";

/** The review has all files. */
const mostListed = 50;

export function ChangesWidget(): VNode | null {
  const chat = useChat();
  const panel = usePanel();
  const files = chat.plugin("rewind").value?.files ?? [];
  const folding = useFolding("changes", false);
  const working = useWorking();
  const any = files.length > 0;
  useEffect(() => {
    if (!any) return;
    // The person may come back from their editor. A list that cannot be had now stays as it was.
    const check = (): void => void chat.act("rewind.list", {}).catch(() => undefined);
    addEventListener("focus", check);
    return () => removeEventListener("focus", check);
  }, [chat, any]);
  if (!any) return null;

  const review = (selected?: number): void => void (panel.value = { name: "changes", selected });
  const show = async ({ id, path }: rewindChanges.File): Promise<void> => {
    const before: string | null = inEditor ? await chat.act("rewind.baseline", { file: String(id) }) : null;
    if (before === null) review(id);
    else await call("editor.openDiff", { name: path, before });
  };
  const action = (icon: typeof Undo2, label: string, onClick: () => void, disabled = false): VNode => (
    <Button kind="quiet" icon={icon} aria-label={label} title={label} disabled={disabled} onClick={onClick}>
      <span class="when-roomy">{label}</span>
    </Button>
  );
  return (
    <Widget
      icon={Files}
      title={plural(files.length, "{n} file changed", "{n} files changed")}
      summary={<Counts files={files} />}
      folding={folding}
      actions={
        <>
          {action(FileDiff, t("Review"), () => review())}
          {action(Undo2, t("Revert all"), () => attempt(chat.act("rewind.revert", {})), working)}
          {action(CheckCheck, t("Accept all"), () => attempt(chat.act("rewind.accept", {})))}
        </>
      }
    >
      <ul>
        {files.slice(0, mostListed).map((file) => (
          <li key={file.id} class="line">
            <button type="button" class="line-main" onClick={() => attempt(show(file))}>
              <FileCells file={file} />
            </button>
            <FileActions file={file} />
          </li>
        ))}
      </ul>
      {files.length > mostListed && (
        <Button kind="quiet" onClick={() => review(files[mostListed]?.id)}>
          {t("{n} more", { n: files.length - mostListed })}
        </Button>
      )}
    </Widget>
  );
}
