import { Check, CircleCheck, FileQuestion, RotateCcw, RotateCw, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../../chat/store";
import { fromGo, t } from "../../i18n";
import { Badge, Button, Empty, IconButton, Notice } from "../../kit/controls";
import { useLoad } from "../../kit/hooks";
import { attempt, messageOf, report } from "../../kit/toasts";
import { Diff } from "../../markdown/Diff";
import type { rewindChanges } from "../../wire/types.gen";
import { Panel } from "../Panel";
import { usePanel } from "../openPanel";
import { Picklist } from "../Picklist";
import { Spelled } from "../Spelled";
import { FileActions, FileCells, useWorking } from "./parts";

export function ChangesPanel({ selected }: { selected?: number }): VNode {
  const chat = useChat();
  const panel = usePanel();
  const working = useWorking();
  const { files = [], unrecorded: gaps = [], undos, redos } = chat.plugin("rewind").value ?? {};
  useEffect(() => attempt(chat.act("rewind.list", {})), [chat]);
  // When a file leaves the list, the one that takes its place is shown.
  const place = useRef(0);
  const found = files.findIndex(({ id }) => id === selected);
  place.current = found >= 0 ? found : Math.max(0, Math.min(place.current, files.length - 1));
  const file = files[place.current];
  const unrecorded = gaps.length > 0 && gaps.map((gap) => <div key={gap.text}>{fromGo(gap)}</div>);
  return (
    <Panel
      title={t("Changes")}
      size="large"
      class="split"
      footer={
        <>
          <span class="line-actions at-start">
            <Button
              kind="quiet"
              icon={RotateCcw}
              aria-label={t("Undo the last revert")}
              title={t("Undo the last revert")}
              disabled={working || !undos}
              onClick={() => attempt(chat.act("rewind.undo", {}))}
            >
              {t("Undo")}
            </Button>
            <IconButton
              icon={RotateCw}
              label={t("Redo")}
              disabled={working || !redos}
              onClick={() => attempt(chat.act("rewind.redo", {}))}
            />
          </span>
          <Button disabled={working || !file} onClick={() => attempt(chat.act("rewind.revert", {}))}>
            {t("Revert all")}
          </Button>
          <Button
            kind="primary"
            disabled={!file && gaps.length === 0}
            onClick={() => attempt(chat.act("rewind.accept", {}))}
          >
            {t("Accept all")}
          </Button>
        </>
      }
    >
      {file ? (
        <>
          <Picklist
            label={t("Changed files")}
            items={files}
            at={place.current}
            pick={({ id }) => (panel.value = { name: "changes", selected: id })}
          >
            {(file) => <FileCells file={file} />}
          </Picklist>
          <div class="split-main">
            <header class="line">
              <h3 class="ellipsis grows" title={file.path}>
                <Spelled text={file.path} />
              </h3>
              {file.note && <Badge>{fromGo(file.note, [file.noteParts])}</Badge>}
              <FileActions file={file} />
            </header>
            <FileDiff key={file.id} file={file} />
            {unrecorded && <Notice tone="warning">{unrecorded}</Notice>}
          </div>
        </>
      ) : (
        <Empty
          icon={unrecorded ? FileQuestion : CircleCheck}
          title={unrecorded ? t("No changes were recorded") : t("No changes await review")}
        >
          {unrecorded}
        </Empty>
      )}
    </Panel>
  );
}

function FileDiff({ file }: { file: rewindChanges.File }): VNode {
  const chat = useChat();
  const working = useWorking();
  const body = useRef<HTMLDivElement>(null);
  const id = String(file.id);
  const { value: patch, error, reload } = useLoad(() => chat.act("rewind.patch", { file: id }), [file.edition]);
  // Acting on one hunk outdates the others, so the buttons rest until the next patch is here.
  const [spent, setSpent] = useState<rewindChanges.Patch>();
  const busy = patch === spent && !error;
  const act = (event: MouseEvent, action: "rewind.accept" | "rewind.revert", hunk: string): void => {
    if (event.detail > 1) return;
    setSpent(patch);
    body.current?.focus({ preventScroll: true });
    chat.act(action, { file: id, hunk }).catch(report).finally(reload);
  };
  const actions = (index: number): VNode | null => {
    const hunk = patch?.hunks[index];
    if (!hunk) return null;
    const n = index + 1;
    return (
      <>
        <Button
          kind="quiet"
          icon={Undo2}
          aria-label={t("Revert change {n}", { n })}
          disabled={busy || working}
          onClick={(event) => act(event, "rewind.revert", hunk)}
        >
          {t("Revert")}
        </Button>
        <Button
          kind="quiet"
          icon={Check}
          aria-label={t("Accept change {n}", { n })}
          disabled={busy}
          onClick={(event) => act(event, "rewind.accept", hunk)}
        >
          {t("Accept")}
        </Button>
      </>
    );
  };
  return (
    <div ref={body} class="split-body" role="group" aria-label={file.path} tabIndex={0} aria-busy={!patch && !error}>
      {error !== undefined && <Notice tone="danger">{messageOf(error)}</Notice>}
      {patch?.text === "" && <Empty icon={FileQuestion} title={t("No lines to show")} />}
      {patch?.text && <Diff path={file.path} change={{ patch: patch.text }} hunkActions={actions} foldAfter={2000} />}
    </div>
  );
}
