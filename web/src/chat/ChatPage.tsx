import { CircleAlert, SquarePen } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { Button, Empty, IconButton } from "../kit/controls";
import { lazy } from "../kit/hooks";
import { useKept } from "../kit/kept";
import { attempt, messageOf } from "../kit/toasts";
import { preferences } from "../preferences";
import { FormCard } from "../suite/FormCard";
import { Slot } from "../suite/slots";
import { LowerWidgets, Widgets } from "../suite/Widgets";
import { entitle, type CallError } from "../wire/client";
import { clone, newChat, stop } from "./actions";
import { Backdrop } from "./Backdrop";
import type { InfoPage } from "./commands";
import { attach } from "./composer/attachments";
import { Composer } from "./composer/Composer";
import { Activity, Needs, Welcome } from "./notices";
import { Chat, ChatContext, useChat } from "./store";
import { Transcript } from "./Transcript";
import "./chat.css";

const SessionInfo = lazy(async () => (await import("./SessionInfo")).SessionInfo);
const Help = lazy(async () => (await import("./Help")).Help);
const Changelog = lazy(async () => (await import("./Changelog")).Changelog);

interface Props {
  id: string;
  /** These go at the start and the end of its header. */
  lead?: ComponentChildren;
  tail?: ComponentChildren;
}

/** The chat of the session with that id. */
export function ChatPage({ id, lead, tail }: Props): VNode {
  const [chat, setChat] = useState<Chat>();
  const [failure, setFailure] = useState<CallError>();
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    setFailure(undefined);
    return Chat.follow(id, setChat, (error) => {
      setChat(undefined);
      setFailure(error);
    });
  }, [round]);

  const drop = (event: DragEvent): void => {
    if (!chat || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") attempt(attach(chat.draft, [...event.dataTransfer.files]));
  };
  return (
    <main class="chat" aria-busy={!chat && !failure} onDragOver={drop} onDrop={drop}>
      <ChatContext.Provider value={chat}>
        <header class="chat-header">
          {lead}
          {chat ? <Title /> : <span class="chat-title" />}
          {chat && <Slot name="header" />}
          <IconButton icon={SquarePen} label={t("New session")} onClick={() => newChat()} />
          {tail}
        </header>
        {chat && <Conversation />}
      </ChatContext.Provider>
      {failure && (
        <Empty icon={CircleAlert} title={messageOf(failure)}>
          {failure.code === "deleted" ? (
            <Button onClick={() => newChat({ replace: true })}>{t("Start a new session")}</Button>
          ) : (
            <Button onClick={() => setRound(round + 1)}>{t("Open it again")}</Button>
          )}
          {failure.code === "inUse" && <Button onClick={() => attempt(clone(id))}>{t("Continue in a copy")}</Button>}
        </Empty>
      )}
    </main>
  );
}

function Title(): VNode {
  const chat = useChat();
  const { state, title, running } = chat.status.value;
  const shown = state.sessionName ?? (title || t("New session"));
  const mark = chat.form.value ? "? " : running ? "● " : "";
  useEffect(() => {
    entitle(mark + shown);
    return () => entitle("");
  }, [mark, shown]);
  return <h1 class="chat-title ellipsis">{shown}</h1>;
}

/** Escape stops the agent wherever the focus is, unless something else on the page has a use for the key. */
function useEscapeToStop(chat: Chat): void {
  useLayoutEffect(() => {
    const press = ({ key, defaultPrevented, target }: KeyboardEvent): void => {
      if (key !== "Escape" || defaultPrevented || !(chat.busy.peek() || chat.status.peek().shells > 0)) return;
      const focused = target as Element;
      const isEmptySearch = focused.matches("[type=search]:placeholder-shown");
      const inOtherField = focused.matches("input, textarea, select") && !focused.closest(".conversation");
      const inLayer =
        focused.closest("dialog, [popover]") ??
        document.querySelector("dialog[open], [popover]:popover-open:not(.toasts)");
      if ((!inOtherField || isEmptySearch) && !inLayer) attempt(stop(chat));
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [chat]);
}

function Conversation(): VNode {
  const chat = useChat();
  const [info, setInfo] = useKept<InfoPage | undefined>(`${chat.id}/info`, undefined);
  const form = chat.form.value;
  useEscapeToStop(chat);
  return (
    <div class="conversation" style={{ fontSize: `${preferences.value?.chatFontSize ?? 13}px` }}>
      <Backdrop />
      <Transcript key={chat.rows.generation.value} head={<Welcome />} foot={<Activity />} />
      <div class="dock column">
        <Needs />
        <Widgets />
        {form && <FormCard key={form.id} form={form} />}
        <Composer show={setInfo} />
        <LowerWidgets />
      </div>
      {info === "session" && <SessionInfo onClose={() => setInfo(undefined)} />}
      {info === "help" && <Help onClose={() => setInfo(undefined)} />}
      {info === "changelog" && <Changelog onClose={() => setInfo(undefined)} />}
    </div>
  );
}
