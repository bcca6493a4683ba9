import { Settings as Gear, SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { newChat } from "../chat/actions";
import { ChatPage } from "../chat/ChatPage";
import { t } from "../i18n";
import icon from "../icon.svg";
import { Button, IconButton, Notice } from "../kit/controls";
import { Layers } from "../kit/Dialog";
import { lazy } from "../kit/hooks";
import { attempt } from "../kit/toasts";
import { preferences } from "../preferences";
import { route } from "../route";
import { SessionList } from "../sessions/SessionList";
import { call, go, watch } from "../wire/client";
import { failure, restart } from "./home";
import { Overview } from "./Overview";
import type { Surroundings } from "./protocol";
import "./editor.css";

export { editorHome } from "./home";

const Settings = lazy(async () => (await import("../settings/Settings")).Settings);

/** One of the extension's views or panels, as its route says. */
export function Views(): VNode | null {
  const [page, part = ""] = route.value;
  if (!preferences.value) return null;
  const gear = <IconButton icon={Gear} label={t("Settings")} onClick={() => go("/settings/models")} />;
  return (
    <div class="shell">
      <div class="page">
        {failure.value !== undefined && (
          <Notice tone="danger" actions={<Button onClick={restart}>{t("Restart")}</Button>}>
            {failure.value}
          </Notice>
        )}
        {page === "chat" && <ChatPage key={part} id={part} tail={gear} />}
        {page === "settings" && <Settings tab={part} />}
        {page === "sessions" && <SessionsView />}
        {page === "overview" && <Overview />}
        {page === "starter" && <Starter />}
      </div>
      <Layers />
    </div>
  );
}

function SessionsView(): VNode | null {
  const [around, setAround] = useState<Surroundings>();
  useEffect(() => watch("editor.watch", {}, setAround), []);
  if (!around) return null;
  return (
    <nav class="sessions" aria-label={t("Sessions")}>
      {around.folders.length > 1 && (
        <select
          class="input"
          aria-label={t("Folder")}
          value={around.folder}
          onChange={({ currentTarget }) => attempt(call("editor.chooseFolder", { path: currentTarget.value }))}
        >
          {around.folders.map(({ name, path }) => (
            <option key={path} value={path}>
              {name}
            </option>
          ))}
        </select>
      )}
      <Button icon={SquarePen} onClick={() => attempt(call("editor.newSession", {}))}>
        {t("New session")}
      </Button>
      <SessionList
        current={around.current}
        elsewhere={around.terminals}
        open={(session) => attempt(call("editor.openSession", session))}
      />
    </nav>
  );
}

function Starter(): VNode {
  return (
    <main class="starter">
      <img src={icon} alt="" />
      <h1>Archimedes</h1>
      <p class="muted">{t("A chat here keeps working while this view is hidden.")}</p>
      <Button kind="primary" icon={SquarePen} onClick={() => newChat()}>
        {t("Start a chat")}
      </Button>
    </main>
  );
}
