import { ArrowDown } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { IconButton } from "../kit/controls";
import { attempt } from "../kit/toasts";
import { isRead, Reads } from "./rows/Reads";
import { RowView } from "./rows/RowView";
import { useChat } from "./store";

/** Rows are drawn from a window that slides over the session, by this many at a time. */
const step = 12;
const mostRows = 120;
/** How near, in pixels, to an edge of the window the view comes before the window slides. */
const reach = 900;

/** The conversation. It follows its end until the person scrolls up, and again once they are back. */
export function Transcript({ head, foot }: { head: ComponentChildren; foot: ComponentChildren }): VNode {
  const chat = useChat();
  const count = chat.rows.count.value;
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const view = useRef({
    from: Math.max(0, count - step),
    most: mostRows,
    following: true,
    top: 0,
    sliding: false,
  }).current;
  /** A row that was in sight, and where, before the window slid. */
  const anchor = useRef<{ row: Element; top: number } | "start">(undefined);

  if (view.following) view.from = Math.max(view.from, count - view.most);
  const [from, to] = [view.from, Math.min(count, view.from + view.most)];

  const jump = (start: number, following: boolean): void => {
    Object.assign(view, { from: Math.max(0, start), following });
    redraw({});
  };
  const toEnd = (): void => {
    const last = chat.rows.count.peek();
    jump(last - view.from <= view.most ? view.from : last - step, true);
  };

  const toStart = async (): Promise<void> => {
    await chat.rows.ensure(0, Math.min(view.most, count));
    anchor.current = "start";
    jump(0, false);
  };

  const slide = async (start: number): Promise<void> => {
    view.sliding = true;
    const before = view.from;
    try {
      await chat.rows.ensure(start, Math.min(start + view.most, chat.rows.count.peek()));
    } finally {
      view.sliding = false;
    }
    if (view.from !== before) return;
    const rows = [...(scroller.current?.querySelectorAll(".row:not(.row-reads, .reads *)") ?? [])];
    const row = rows.find((row) => row.getBoundingClientRect().bottom > 0);
    anchor.current = row && { row, top: row.getBoundingClientRect().top };
    jump(start, view.following);
  };

  const settle = (): void => {
    const element = scroller.current;
    if (!element) return;
    if (view.following) element.scrollTop = element.scrollHeight;
    view.top = element.scrollTop;
    // Folded rows take no room, so a full window may be too short to scroll in.
    const overflows = chat.rows.count.peek() > view.most;
    const isFull = chat.rows.isLoaded(view.from, view.from + view.most);
    if (overflows && isFull && element.scrollHeight < element.clientHeight + 2 * reach) {
      view.most += step;
      redraw({});
    }
    const hiddenBelow = chat.rows.count.peek() - view.from - view.most;
    const canRise = view.from > 0 && (!view.following || hiddenBelow + step <= 0);
    if (view.sliding) return;
    if (canRise && view.top < reach) attempt(slide(Math.max(0, view.from - step)));
    else if (hiddenBelow > 0 && below(element) < reach) attempt(slide(view.from + Math.min(step, hiddenBelow)));
  };

  const scrolled = (): void => {
    const element = scroller.current;
    if (!element) return;
    const moved = element.scrollTop - view.top;
    if (view.following && moved < 0 && below(element) > 2) jump(view.from, false);
    else if (!view.following && moved > 0 && below(element) < 32 && to === count) jump(view.from, true);
    settle();
  };

  useLayoutEffect(() => {
    if (anchor.current === "start") scroller.current?.scrollTo(0, 0);
    else if (anchor.current?.row.isConnected && scroller.current) {
      scroller.current.scrollTop += anchor.current.row.getBoundingClientRect().top - anchor.current.top;
    }
    anchor.current = undefined;
    settle();
  });
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(settle);
    for (const element of [scroller.current, scroller.current?.firstElementChild]) if (element) sizes.observe(element);
    return () => sizes.disconnect();
  }, []);
  useEffect(() => attempt(chat.rows.ensure(from, to)), [from, to]);
  useEffect(() => chat.sent.subscribe(toEnd), []);

  const press = (event: KeyboardEvent): void => {
    if (event.target !== scroller.current || !["Home", "End"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "End") toEnd();
    else attempt(toStart());
  };
  // What the person opens must not be pushed out of sight by its own growth.
  const click = ({ target }: MouseEvent): void => {
    const opened = (target as Element).closest("[aria-expanded]:not([aria-haspopup])");
    if (!opened || !view.following) return;
    jump(view.from, false);
    requestAnimationFrame(() => scroller.current && below(scroller.current) < 2 && toEnd());
  };

  return (
    <div class="transcript">
      <div
        ref={scroller}
        class={`transcript-scroller ${view.following ? "following" : ""}`}
        role="log"
        aria-label={t("Conversation")}
        aria-busy={chat.status.value.running}
        tabIndex={0}
        onScroll={scrolled}
        onKeyDown={press}
        onClickCapture={click}
      >
        <div class="transcript-rows column">
          {from === 0 && head}
          {Array.from({ length: to - from }, (_, i) => (
            <Slot key={from + i} index={from + i} first={i === 0} last={from + i === count - 1} />
          ))}
          {to === count && foot}
        </div>
      </div>
      {!view.following && <IconButton class="to-end" icon={ArrowDown} label={t("Go to the end")} onClick={toEnd} />}
    </div>
  );
}

function below(element: Element): number {
  return element.scrollHeight - element.scrollTop - element.clientHeight;
}

interface SlotProps {
  index: number;
  /** Whether it is the first of the window, and the last of the session. */
  first: boolean;
  last: boolean;
}

// A component that reads a signal is drawn again only when that, or one of its props, changes.
function Slot({ index, first, last }: SlotProps): VNode | null {
  const { rows } = useChat();
  const row = rows.at(index).value;
  if (!row) return null;
  const single = <RowView row={row} at={rows.ref(index)} last={last} />;
  if (!isRead(row)) return single;
  if (!first && isRead(rows.at(index - 1).value)) return null; // the first of a run draws it
  const run = [row];
  for (let next = rows.at(index + 1).value; isRead(next); next = rows.at(index + run.length).value) run.push(next);
  if (run.length === 1) return single;
  return (
    <Reads rows={run}>
      {run.map((read, i) => (
        <RowView row={read} at={rows.ref(index + i)} />
      ))}
    </Reads>
  );
}
