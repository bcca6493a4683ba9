import {
  CircleHelp,
  Copy,
  Ellipsis,
  MessagesSquare,
  Pencil,
  Power,
  Search,
  Settings,
  SquarePen,
  Trash,
} from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { clone, newChat, openChat } from "../chat/actions";
import { baseName } from "../chat/notices";
import { t } from "../i18n";
import { ago } from "../i18n/format";
import icon from "../icon.svg";
import { Choices, type Choice } from "../kit/Choices";
import { Button, Empty, IconButton, Spinner } from "../kit/controls";
import { confirm } from "../kit/Dialog";
import { useNow } from "../kit/hooks";
import { Popover } from "../kit/Popover";
import { attempt, report } from "../kit/toasts";
import { go } from "../route";
import { call, watch } from "../wire/client";
import type { chats } from "../wire/types.gen";
import "./sessions.css";

const page = 50;

/** The workspace's sessions. `current` is the id of the one that is shown. */
export function Sessions({ current }: { current?: string }): VNode {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(page);
  const [list, setList] = useState<chats.List>();
  useEffect(() => watch("sessions.watch", { search, limit }, setList, report), [search, limit]);
  const now = useNow(30_000);
  return (
    <nav class="sessions" aria-label={t("Sessions")} aria-busy={!list}>
      <header>
        <img src={icon} alt="" />
        <strong class="ellipsis" title={list?.workspace}>
          {list && baseName(list.workspace)}
        </strong>
      </header>
      <Button icon={SquarePen} onClick={() => newChat()}>
        {t("New session")}
      </Button>
      <label class="sessions-search">
        <Search />
        <input
          type="search"
          aria-label={t("Search sessions")}
          placeholder={t("Search sessions")}
          value={search}
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
        />
      </label>
      <div class="sessions-list">
        <ul>
          {list?.sessions.map((session) => (
            <Session key={session.id} session={session} now={now} current={session.id === current} />
          ))}
        </ul>
        {list?.sessions.length === 0 && (
          <Empty icon={MessagesSquare} title={search ? t("Nothing matches") : t("No sessions yet")} />
        )}
        {list?.more && (
          <Button kind="quiet" onClick={() => setLimit(limit * 2)}>
            {t("Show more")}
          </Button>
        )}
      </div>
      <Button kind="quiet" icon={Settings} onClick={() => go("/settings/models")}>
        {t("Settings")}
      </Button>
    </nav>
  );
}

function Session({ session, now, current }: { session: chats.Listed; now: number; current: boolean }): VNode {
  const [renaming, setRenaming] = useState(false);
  const { id, activity, unsent } = session;
  const title = session.title || t("Untitled");
  const working = activity === "running" || activity === "asking";

  // The page leaves first, or it would show its session as closed.
  const end = async (method: "sessions.close" | "sessions.delete"): Promise<void> => {
    if (current) newChat({ replace: true });
    await call(method, { chat: id });
  };
  const remove = async (): Promise<void> => {
    const text = working
      ? t("“{title}” is still working. It will be stopped, and deleted for good.", { title })
      : t("“{title}” will be deleted for good.", { title });
    if (await confirm({ title: t("Delete this session?"), text, action: t("Delete"), danger: true }))
      await end("sessions.delete");
  };
  const choices: Choice[] = [{ label: t("Delete"), icon: Trash, choose: () => attempt(remove()) }];
  if (activity !== "stored") {
    const label = working ? t("Stop and close") : t("Close");
    choices.unshift({ label, icon: Power, choose: () => attempt(end("sessions.close")) });
  }
  if (!unsent) {
    choices.unshift(
      { label: t("Rename"), icon: Pencil, choose: () => setRenaming(true) },
      { label: t("Duplicate"), icon: Copy, choose: () => attempt(clone(id)) },
    );
  }
  return (
    <li class="session">
      {renaming ? (
        <Renaming session={session} done={() => setRenaming(false)} />
      ) : (
        <button
          type="button"
          class="session-link"
          title={title}
          aria-current={current && "page"}
          onClick={() => openChat(id)}
        >
          <Mark activity={activity} />
          <span class="ellipsis">{title}</span>
          <span class="session-age">{unsent ? t("Draft") : ago(now - session.modified)}</span>
        </button>
      )}
      <Popover
        label={title}
        placement="bottom-end"
        opener={(props) => <IconButton icon={Ellipsis} label={t("Actions for {title}", { title })} {...props} />}
      >
        {(close) => <Choices label={t("Actions")} choices={choices} close={close} />}
      </Popover>
    </li>
  );
}

function Mark({ activity }: { activity: chats.Activity }): VNode {
  return (
    <span class="session-mark">
      {activity === "running" && <Spinner label={t("Running")} />}
      {activity === "asking" && <CircleHelp role="img" aria-label={t("Waiting for you")} />}
      {activity === "idle" && <span class="session-idle" role="img" aria-label={t("Idle")} />}
    </span>
  );
}

function Renaming({ session, done }: { session: chats.Listed; done: () => void }): VNode {
  const [name, setName] = useState(session.title);
  const ended = useRef(false); // a field that is removed also loses the focus
  const save = (): void => {
    if (name.trim() && name !== session.title) attempt(call("sessions.rename", { chat: session.id, name }));
    done();
  };
  const press = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    const row = (event.target as Element).parentElement;
    requestAnimationFrame(() => row?.querySelector("button")?.focus());
    ended.current = true;
    (event.key === "Enter" ? save : done)();
  };
  return (
    <input
      ref={selectOnMount}
      class="input"
      aria-label={t("Session name")}
      value={name}
      onInput={({ currentTarget }) => setName(currentTarget.value)}
      onKeyDown={press}
      onBlur={() => document.hasFocus() && !ended.current && save()}
    />
  );
}

function selectOnMount(input: HTMLInputElement | null): void {
  input?.focus();
  input?.select();
}
