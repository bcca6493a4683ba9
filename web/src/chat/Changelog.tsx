import type { VNode } from "preact";
import changelog from "../../../docs/changelog.md?raw";
import { t } from "../i18n";
import { Dialog } from "../kit/Dialog";
import { Markdown } from "../markdown/Markdown";

export function Changelog({ onClose }: { onClose: () => void }): VNode {
  return (
    <Dialog title={t("Changelog")} onClose={onClose}>
      <Markdown text={changelog.replace(/^# .*/, "")} />
    </Dialog>
  );
}
