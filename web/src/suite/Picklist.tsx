import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { stepFor } from "../kit/keys";

const rowEms = 2.2;
/** More than any window has room for. */
const drawnRows = 90;

interface PicklistProps<T> {
  label: string;
  items: T[];
  at: number;
  pick: (item: T) => void;
  children: (item: T) => ComponentChildren;
}

/** The list at the side of a panel. It draws only the rows near those in sight, however many there are. */
export function Picklist<T>({ label, items, at, pick, children }: PicklistProps<T>): VNode {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const rowHeight = (element: Element): number => parseFloat(getComputedStyle(element).fontSize) * rowEms;
  useLayoutEffect(() => {
    // The dialog opens, and so has a height, only after its content is drawn.
    const frame = requestAnimationFrame(() => {
      const element = list.current;
      if (!element) return;
      const row = rowHeight(element);
      element.scrollTop = Math.min(at * row, Math.max(element.scrollTop, (at + 1) * row - element.clientHeight));
    });
    return () => cancelAnimationFrame(frame);
  }, [at]);
  const press = (event: KeyboardEvent): void => {
    const item = items[stepFor(event, at, items.length) ?? { Home: 0, End: items.length - 1 }[event.key] ?? -1];
    if (item) pick(item);
  };
  return (
    <div
      ref={list}
      class="picklist"
      role="listbox"
      aria-label={label}
      aria-activedescendant={first <= at && at < first + drawnRows ? `${id}-${at}` : undefined}
      tabIndex={0}
      autofocus
      onKeyDown={press}
      onScroll={({ currentTarget }) =>
        setFirst(Math.max(0, Math.floor(currentTarget.scrollTop / rowHeight(currentTarget)) - 15))
      }
    >
      <div style={{ height: `${items.length * rowEms}em`, paddingTop: `${first * rowEms}em` }}>
        {items.slice(first, first + drawnRows).map((item, offset) => (
          <div
            id={`${id}-${first + offset}`}
            class="line"
            style={{ height: `${rowEms}em` }}
            role="option"
            aria-selected={first + offset === at}
            aria-posinset={first + offset + 1}
            aria-setsize={items.length}
            onClick={() => pick(item)}
          >
            {children(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
