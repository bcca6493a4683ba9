import { autoUpdate, computePosition, flip, offset, shift, size, type Placement } from "@floating-ui/dom";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import "./layers.css";

/** Spread these on the button that opens a popover. */
export interface Opener {
  "aria-haspopup": "dialog";
  "aria-expanded": boolean;
  onClick: (event: MouseEvent) => void;
}

interface PopoverProps {
  label: string;
  placement?: Placement;
  opener: (props: Opener) => ComponentChildren;
  /** Drawn only while it is open. */
  children: (close: () => void) => ComponentChildren;
}

/** A panel beside its button. Escape, or a click or the focus elsewhere, closes it. */
export function Popover({ label, placement = "top-start", opener, children }: PopoverProps): VNode {
  const [anchor, setAnchor] = useState<HTMLElement>();
  const panel = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const element = panel.current;
    if (!anchor || !element) return;
    element.showPopover();
    if (!element.contains(document.activeElement)) element.focus({ preventScroll: true });
    const leave = ({ target }: Event): void => {
      if (!element.contains(target as Node) && !anchor.contains(target as Node)) setAnchor(undefined);
    };
    const listening = new AbortController();
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, leave, { signal: listening.signal });
    const stopFollowing = autoUpdate(anchor, element, () => void place(anchor, element, placement));
    return () => {
      listening.abort();
      stopFollowing();
    };
  }, [anchor, placement]);

  const close = (): void => {
    anchor?.focus({ preventScroll: true });
    setAnchor(undefined);
  };
  const escape = (event: KeyboardEvent): void => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    close();
  };
  return (
    <>
      {opener({
        "aria-haspopup": "dialog",
        "aria-expanded": anchor !== undefined,
        onClick: (event) => setAnchor(anchor ? undefined : (event.currentTarget as HTMLElement)),
      })}
      {anchor && (
        <div
          ref={panel}
          class="popover"
          popover="manual"
          role="dialog"
          aria-label={label}
          tabIndex={-1}
          onKeyDown={escape}
        >
          {children(close)}
        </div>
      )}
    </>
  );
}

async function place(anchor: HTMLElement, panel: HTMLElement, placement: Placement): Promise<void> {
  const padding = 6;
  const fit = size({
    padding,
    apply: ({ availableHeight }) => void (panel.style.maxHeight = `min(28em, ${availableHeight}px)`),
  });
  const middleware = [offset(4), flip({ padding }), shift({ padding }), fit];
  const { x, y } = await computePosition(anchor, panel, { placement, strategy: "fixed", middleware });
  panel.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}
