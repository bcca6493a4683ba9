/**
 * Reports whether a key belongs to an input method, as Enter does that confirms a candidate.
 * Safari ends the composition before that keydown, and marks it only by its code.
 */
export function isComposing(event: KeyboardEvent): boolean {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else tells in Safari
  return event.isComposing || event.keyCode === 229;
}

/** Keeps an input method's Enter and Escape from every handler, form and dialog of the page. */
export function shieldInputMethods(): void {
  const shield = (event: KeyboardEvent): void => {
    if (!isComposing(event)) return;
    event.stopImmediatePropagation();
    if (event.key === "Enter" && !event.isComposing) event.preventDefault();
  };
  addEventListener("keydown", shield, { capture: true });
}

/** Where the arrows move to in a list that wraps round, or undefined for another key. */
export function stepFor(event: KeyboardEvent, at: number, length: number): number | undefined {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step === undefined || length === 0) return undefined;
  event.preventDefault();
  return (at + step + length) % length;
}

/** For a <span> that acts as a control. */
export function clickOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  (event.currentTarget as HTMLElement).click();
}
