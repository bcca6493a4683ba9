import { batch } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { RowView } from "../../chat/rows/RowView";
import { RowStore } from "../../chat/rowStore";
import { useChat } from "../../chat/store";
import { t } from "../../i18n";
import { Button, Notice } from "../../kit/controls";
import { messageOf } from "../../kit/toasts";
import { watch, type CallError } from "../../wire/client";
import { isLive, type Run } from "./runs";

/** How many rows show at first, and how many more at a time. */
const page = 60;

/** A subagent's transcript, with the children after it. It follows its end until the person scrolls up. */
export function Conversation({ run, children }: { run: Run; children: ComponentChildren }): VNode {
  const chat = useChat();
  const [rows] = useState(() => new RowStore(chat.id));
  const [failure, setFailure] = useState<CallError>();
  // Each start of the run watches anew, since a reload of the plugins in between has ended the feed.
  useEffect(
    () =>
      watch(
        "chats.watchRun",
        { chat: chat.id, run: run.number },
        (patch) => batch(() => rows.apply(patch)),
        setFailure,
      ),
    [run.since],
  );

  const scroller = useRef<HTMLDivElement>(null);
  const view = useRef({ following: true, top: 0, from: 0 }).current;
  const [, redraw] = useState({});
  const count = rows.count.value;
  if (view.following) view.from = Math.max(0, count - page);
  useLayoutEffect(() => {
    const element = scroller.current;
    const sizes = new ResizeObserver(() => view.following && element?.scrollTo(0, element.scrollHeight));
    for (const watched of [element, element?.firstElementChild]) if (watched) sizes.observe(watched);
    return () => sizes.disconnect();
  }, []);
  const scrolled = ({ scrollTop, scrollHeight, clientHeight }: Element): void => {
    view.following = scrollHeight - scrollTop - clientHeight < 4 || (view.following && scrollTop >= view.top);
    view.top = scrollTop;
  };
  const showEarlier = (): void => {
    Object.assign(view, { following: false, from: Math.max(0, view.from - page) });
    redraw({});
  };

  return (
    <div
      ref={scroller}
      class="split-body"
      role="group"
      aria-label={t("The subagent's conversation")}
      aria-busy={rows.generation.value === 0 && !failure}
      tabIndex={0}
      onScroll={({ currentTarget }) => scrolled(currentTarget)}
      // What the person opens must not be pushed out of sight by its own growth.
      onClick={({ target }) => (view.following &&= !(target as Element).closest("[aria-expanded]"))}
    >
      <div class="run-rows">
        {view.from > 0 && (
          <Button kind="quiet" onClick={showEarlier}>
            {t("Show earlier messages")}
          </Button>
        )}
        {Array.from({ length: count - view.from }, (_, i) => (
          <Slot
            key={`${rows.generation.value}/${view.from + i}`}
            rows={rows}
            index={view.from + i}
            live={isLive(run)}
          />
        ))}
        {failure && <Notice tone="warning">{messageOf(failure)}</Notice>}
        {children}
      </div>
    </div>
  );
}

function Slot({ rows, index, live }: { rows: RowStore; index: number; live: boolean }): VNode | null {
  const row = rows.at(index).value;
  // A run that was cut off has calls that never end.
  return row ? <RowView row={live ? row : { ...row, live: false }} /> : null;
}
