import { KeyRound, PanelLeft } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { newChat } from "./chat/actions";
import { ChatPage } from "./chat/ChatPage";
import { t } from "./i18n";
import { Empty, IconButton, Notice } from "./kit/controls";
import { Dialog, Layers } from "./kit/Dialog";
import { lazy } from "./kit/hooks";
import { useKept } from "./kit/kept";
import { matches, preferences } from "./preferences";
import { route } from "./route";
import { Sessions } from "./sessions/Sessions";
import { line } from "./wire/client";
import "./app.css";

const Settings = lazy(async () => (await import("./settings/Settings")).Settings);

const roomForSidebar = matches("(width >= 820px)");

export function App(): VNode | null {
  if (preferences.value) return <Shell />;
  if (line.value !== "refused") return null;
  return (
    <main class="locked">
      <Empty icon={KeyRound} title={t("This page needs Studio's link")}>
        {t("Open the link that “archimedes studio” printed when it started. It has a new one each time.")}
      </Empty>
    </main>
  );
}

function Shell(): VNode {
  const [page, part = ""] = route.value;
  const [docked, setDocked] = useKept("sidebar", true);
  const [drawer, setDrawer] = useState(false);
  const chat = page === "chat" && part ? part : undefined;
  useLayoutEffect(() => {
    setDrawer(false);
    if (!chat && page !== "settings") newChat({ replace: true });
  }, [route.value]);

  const wide = roomForSidebar.value;
  const lead = (
    <IconButton
      icon={PanelLeft}
      label={t("Sessions")}
      aria-expanded={wide ? undefined : drawer}
      onClick={() => (wide ? setDocked(!docked) : setDrawer(true))}
    />
  );
  return (
    <div class="shell">
      {wide && docked && (
        <div class="sidebar">
          <Sessions current={chat} />
        </div>
      )}
      {!wide && drawer && (
        <div class="sessions-drawer">
          <Dialog title={t("Sessions")} size="drawer" onClose={() => setDrawer(false)}>
            <Sessions current={chat} />
          </Dialog>
        </div>
      )}
      <div class="page">
        {line.value === "lost" && (
          <Notice tone="warning">
            {t("The connection is lost. Until it is back, what you type is kept only in this page.")}
          </Notice>
        )}
        {line.value === "refused" && (
          <Notice tone="danger">{t("Studio has been restarted. Open its new link.")}</Notice>
        )}
        {page === "settings" && <Settings tab={part} lead={lead} />}
        {chat && <ChatPage key={chat} id={chat} lead={lead} />}
      </div>
      <Layers />
    </div>
  );
}
