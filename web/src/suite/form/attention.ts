import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const quietMs = 500;
/** How soon after an answer a form counts as following from it. */
const followsMs = 5000;

/** What the person last did: type outside a form, or answer one. */
let last: { did: "type" | "answer"; at: number } | undefined;
addEventListener(
  "input",
  ({ target }) => {
    if (!(target as Element).closest(".form-card")) last = { did: "type", at: performance.now() };
  },
  { capture: true },
);

export function noteAnswer(): void {
  last = { did: "answer", at: performance.now() };
}

export function isField(target: EventTarget | null): target is HTMLInputElement | HTMLTextAreaElement {
  return target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
}

/** Moves the focus to where a question is answered. That is never a button, which a stray Enter would press. */
export function focusQuestion(card: HTMLElement | null): void {
  (card?.querySelector<HTMLElement>("[data-answer]") ?? card)?.focus();
}

export interface Attention {
  /** False for a moment after the form appears, in which a key was meant for something else. */
  armed: boolean;
  /** Gives the focus back to where it was taken from. */
  giveBack: () => void;
}

/**
 * Gives a new form the focus once the person has paused, and never out of a text that they are writing. A form that
 * follows their answer gets it at once, so that a password is not typed into the composer.
 */
export function useAttention(card: RefObject<HTMLElement | null>): Attention {
  const [armed, setArmed] = useState(false);
  const cameFrom = useRef<Element | null>(null);
  const giveBack = (): void => {
    if (cameFrom.current instanceof HTMLElement) cameFrom.current.focus({ preventScroll: true });
  };
  const take = (): void => {
    if (card.current?.contains(document.activeElement)) return;
    cameFrom.current = document.activeElement;
    focusQuestion(card.current);
  };
  useLayoutEffect(() => {
    const element = card.current;
    cameFrom.current = document.activeElement;
    if (last?.did === "answer" && performance.now() - last.at < followsMs) take();
    return () => {
      if (element?.contains(document.activeElement)) giveBack();
    };
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => {
      setArmed(true);
      const active = document.activeElement;
      const typing = last?.did === "type" && performance.now() - last.at < quietMs;
      if (document.hasFocus() && !typing && !(isField(active) && active.value !== "")) take();
    }, quietMs);
    return () => clearTimeout(timer);
  }, []);
  return { armed, giveBack };
}
