import { Settings, SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { newChat, openChat } from "../chat/actions";
import { baseName } from "../chat/notices";
import { t } from "../i18n";
import icon from "../icon.svg";
import { Button } from "../kit/controls";
import { go } from "../wire/client";
import { SessionList } from "./SessionList";

/** The browser's sidebar. `current` is the id of the session that is shown. */
export function Sessions({ current }: { current?: string }): VNode {
  const [workspace, setWorkspace] = useState<string>();
  return (
    <nav class="sessions" aria-label={t("Sessions")}>
      <header>
        <img src={icon} alt="" />
        <strong class="ellipsis" title={workspace}>
          {workspace && baseName(workspace)}
        </strong>
      </header>
      <Button icon={SquarePen} onClick={() => newChat()}>
        {t("New session")}
      </Button>
      <SessionList
        current={current}
        open={({ id }) => openChat(id)}
        leave={() => newChat({ replace: true })}
        onWorkspace={setWorkspace}
      />
      <Button kind="quiet" icon={Settings} onClick={() => go("/settings/models")}>
        {t("Settings")}
      </Button>
    </nav>
  );
}
