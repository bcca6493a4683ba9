import { signal } from "@preact/signals";
import { attempt } from "../../kit/toasts";
import { call, inEditor } from "../../wire/client";
import { at, parse, same, stringify, type Cell } from "./cells";

interface Draft<T> {
  /** What was read from the disk. */
  start: T;
  value: T;
}

/** Edits outlive their tab, and the settings page too. A key starts with the id of its tab. */
const drafts = signal(new Map<string, Draft<unknown>>());

export function hasEdits(prefix = ""): boolean {
  return [...drafts.value].some(([key, { start, value }]) => key.startsWith(prefix) && !same(start, value));
}

addEventListener("beforeunload", (event) => {
  if (hasEdits()) event.preventDefault();
});

/** VS Code closes a panel without that question, so there the extension keeps the edits. */
async function followInEditor(): Promise<void> {
  let kept = await call("editor.readEdits", {});
  if (kept) drafts.value = new Map([...(parse(kept) as [string, Draft<unknown>][]), ...drafts.peek()]);
  drafts.subscribe((all) => {
    const edited = [...all].filter(([, { start, value }]) => !same(start, value));
    const text = edited.length > 0 ? stringify(edited) : "";
    if (text !== kept) attempt(call("editor.keepEdits", { text }));
    kept = text;
  });
}

if (inEditor) attempt(followInEditor());

function keep(key: string, draft?: Draft<unknown>): void {
  const next = new Map(drafts.peek());
  if (draft) next.set(key, draft);
  else next.delete(key);
  drafts.value = next;
}

export interface Form<T> extends Draft<T> {
  dirty: boolean;
  set: (value: T) => void;
  /** The cell of a member. */
  cell: (key: keyof T & string, ...deeper: string[]) => Cell;
  drop: () => void;
  /** Drops the draft once it is saved, unless more has been typed meanwhile. */
  settle: () => void;
}

function formOf<T>(key: string, { start, value }: Draft<T>, set: (value: T) => void): Form<T> {
  return {
    start,
    value,
    set,
    dirty: !same(start, value),
    cell: (...keys) => at({ value, set: (changed) => set((changed ?? {}) as T) }, ...keys),
    drop: () => keep(key),
    settle: () => {
      if (drafts.peek().get(key)?.value === value) keep(key);
    },
  };
}

/** A form that shows what was last read for as long as nothing in it is changed. */
export function pageForm<T>(key: string, read: T): Form<T> {
  const draft = (drafts.value.get(key) as Draft<T> | undefined) ?? { start: read, value: read };
  return formOf(key, draft, (value) => keep(key, same(draft.start, value) ? undefined : { ...draft, value }));
}

/** The form of a list's editor, which is open from `open` until it is dropped. */
export function editorForm<T>(key: string): { form?: Form<T>; open: (start: T | undefined) => void } {
  const draft = drafts.value.get(key) as Draft<T> | undefined;
  return {
    form: draft && formOf(key, draft, (value) => keep(key, { ...draft, value })),
    open: (start) => keep(key, start === undefined ? undefined : { start, value: start }),
  };
}
