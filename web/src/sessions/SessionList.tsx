import {
  CircleHelp,
  Copy,
  Ellipsis,
  GitFork,
  MessagesSquare,
  Pencil,
  Power,
  Search,
  SquareTerminal,
  Trash,
} from "lucide-preact";
import { Fragment, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { clone } from "../chat/actions";
import { language, t } from "../i18n";
import { ago } from "../i18n/format";
import { Choices, type Choice } from "../kit/Choices";
import { Button, Empty, IconButton, Spinner } from "../kit/controls";
import { confirm } from "../kit/Dialog";
import { useNow } from "../kit/hooks";
import { Popover } from "../kit/Popover";
import { attempt, report } from "../kit/toasts";
import { call, line, watch } from "../wire/client";
import type { chats } from "../wire/types.gen";
import { byDay } from "./days";
import "./sessions.css";

const page = 50;

interface Props {
  /** The id of the session that is shown. */
  current?: string;
  /** The sessions that terminals have open. */
  elsewhere?: Record<string, chats.Activity>;
  open: (session: chats.Listed) => void;
  /** Is called before the current session ends, or the page would show it as closed. */
  leave?: () => void;
  onWorkspace?: (path: string) => void;
}

/** The workspace's sessions, below a field to search them. */
export function SessionList({ onWorkspace, ...props }: Props): VNode {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(page);
  const [list, setList] = useState<chats.List>();
  const hear = (next: chats.List): void => {
    setList(next);
    onWorkspace?.(next.workspace);
  };
  // Go sees a terminal's file only when it next looks, which a new watch does at once.
  const terminals = JSON.stringify(props.elsewhere);
  useEffect(() => watch("sessions.watch", { search, limit }, hear, report), [search, limit, terminals]);
  const now = useNow(30_000);
  return (
    <>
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
      <div class="sessions-list" aria-busy={!list && line.value === "open"}>
        {byDay(list?.sessions ?? [], now, language.value).map(({ label, items }) => (
          <Fragment key={label}>
            <h2>{label}</h2>
            <ul aria-label={label}>
              {items.map((session) => (
                <Session key={session.id} session={session} now={now} {...props} />
              ))}
            </ul>
          </Fragment>
        ))}
        {list?.sessions.length === 0 && (
          <Empty icon={MessagesSquare} title={search ? t("Nothing matches") : t("No sessions yet")} />
        )}
        {list?.more && (
          <Button kind="quiet" onClick={() => setLimit(limit * 2)}>
            {t("Show more")}
          </Button>
        )}
      </div>
    </>
  );
}

function Session({ session, now, open, leave, ...around }: Props & { session: chats.Listed; now: number }): VNode {
  const [renaming, setRenaming] = useState(false);
  const { id, unsent, unread, fork } = session;
  const inTerminal = around.elsewhere?.[id];
  const [activity, current] = [inTerminal ?? session.activity, id === around.current];
  const title = session.title || t("Untitled");
  const working = activity === "running" || activity === "asking";

  const end = async (method: "sessions.close" | "sessions.delete"): Promise<void> => {
    if (current) leave?.();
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
    <li class={unread ? "session unread" : "session"}>
      {renaming ? (
        <Renaming session={session} done={() => setRenaming(false)} />
      ) : (
        <button
          type="button"
          class="session-link"
          title={title}
          aria-current={current && "page"}
          onClick={() => open(session)}
        >
          <Mark activity={activity} unread={unread && !working} />
          <span class="session-name">
            <span class="ellipsis">{title}</span>
            {fork && (
              <span class="session-fork" title={t("Forked from “{title}”", { title: fork.of })}>
                <GitFork role="img" aria-label={t("Fork")} />
                <span class="ellipsis">{fork.turn || t("Copy of “{title}”", { title: fork.of })}</span>
              </span>
            )}
          </span>
          {inTerminal && <SquareTerminal class="muted" role="img" aria-label={t("In a terminal")} />}
          <span class="session-age">{unsent ? t("Draft") : when(session.modified, now)}</span>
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

/** The heading has the day. */
function when(time: number, now: number): string {
  if (new Date(time).toDateString() === new Date(now).toDateString()) return ago(now - time);
  return new Date(time).toLocaleTimeString(language.value, { timeStyle: "short" });
}

function Mark({ activity, unread }: { activity: chats.Activity; unread?: boolean }): VNode {
  return (
    <span class="session-mark">
      {activity === "running" && <Spinner label={t("Running")} />}
      {activity === "asking" && <CircleHelp role="img" aria-label={t("Waiting for you")} />}
      {unread && <span class="session-unread" role="img" aria-label={t("Unread")} />}
      {activity === "idle" && !unread && <span class="session-idle" role="img" aria-label={t("Idle")} />}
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
