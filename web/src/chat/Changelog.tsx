import type { VNode } from "preact";
import changelog from "../../../docs/changelog.md?raw";
import { t } from "../i18n";
import { Dialog } from "../kit/Dialog";
import { Markdown } from "../markdown/Markdown";

export function Changelog({ onClose }: { onClose: () => void }): VNode {
  return (
    <Dialog title={t("Changelog")} onClose={onClose}>
      {/* It holds no control, and the keys scroll only what has the focus. */}
      <div role="document" tabIndex={0}>
        <Markdown text={changelog.replace(/^# .*/, "")} />
      </div>
    </Dialog>
  );
}
