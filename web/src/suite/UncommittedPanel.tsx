import type { VNode } from "preact";
import { FileDiffs } from "../chat/rows/FileDiffs";
import { useChat } from "../chat/store";
import { t } from "../i18n";
import { Notice, Spinner } from "../kit/controls";
import { useLoad } from "../kit/hooks";
import { messageOf } from "../kit/toasts";
import { Panel } from "./Panel";

/** What git has yet to commit. */
export function UncommittedPanel(): VNode {
  const chat = useChat();
  const { value: set, error } = useLoad(() => chat.act("diff.uncommitted", null), [chat.status.value.running]);
  return (
    <Panel title={t("Uncommitted changes")} size="large" class="uncommitted">
      {error ? (
        <Notice tone="warning">{messageOf(error)}</Notice>
      ) : !set ? (
        <Spinner />
      ) : set.changedFiles ? (
        <FileDiffs set={set} opened={10} foldAfter={200} />
      ) : (
        <p class="muted">{t("There are no uncommitted changes.")}</p>
      )}
    </Panel>
  );
}
