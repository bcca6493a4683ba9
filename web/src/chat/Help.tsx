import type { VNode } from "preact";
import { t } from "../i18n";
import { Dialog } from "../kit/Dialog";
import { preferences } from "../preferences";
import { suiteCommands } from "../suite/commands";
import { builtIns, commandsOf } from "./commands";
import { useChat } from "./store";
import "./help.css";

export function Help({ onClose }: { onClose: () => void }): VNode {
  const chat = useChat();
  const { offered } = commandsOf(chat, [...builtIns(onClose), ...suiteCommands(chat)]);
  const keys = [
    [preferences.value?.chatSendShortcut === "ctrlEnter" ? "Ctrl+Enter" : "Enter", t("Send, or steer the agent")],
    ["Shift+Enter", t("Start a new line")],
    ["Esc", t("Stop the agent")],
    ["↑", t("Recall an earlier prompt")],
    ["Ctrl+R", t("Search earlier prompts")],
    ["@", t("Name a file")],
    ["!", t("Run a shell command")],
  ];
  const table = (rows: (string | undefined)[][]): VNode => (
    <dl class="help-list">
      {rows.map(([term, meaning]) => (
        <>
          <dt>
            <code>{term}</code>
          </dt>
          <dd>{meaning}</dd>
        </>
      ))}
    </dl>
  );
  return (
    <Dialog title={t("Help")} onClose={onClose}>
      {/* It holds no control, and the keys scroll only what has the focus. */}
      <div role="document" tabIndex={0}>
        {table(keys)}
        {table(offered.map(({ name, description }) => [`/${name}`, description]))}
      </div>
    </Dialog>
  );
}
