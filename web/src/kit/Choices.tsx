import { Check, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { stepFor } from "./keys";
import "./layers.css";

export interface Choice {
  label: string;
  /** Beside the label. */
  note?: string;
  /** Below it. */
  description?: string;
  icon?: LucideIcon;
  current?: boolean;
  choose: () => void;
}

interface OptionsProps {
  id: string;
  label: string;
  choices: Choice[];
  active: number;
  setActive: (index: number) => void;
}

/** The rows of a list whose keys another element takes. That one names `${id}-${active}` as its active descendant. */
export function Options({ id, label, choices, active, setActive }: OptionsProps): VNode {
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active, choices.length]);
  return (
    <ul ref={list} id={id} class="options" role="listbox" aria-label={label}>
      {choices.map(({ label, note, description, icon: Icon, current, choose }, index) => (
        <li
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === active}
          aria-current={current}
          onPointerMove={() => setActive(index)}
          onMouseDown={(event) => event.preventDefault()}
          onClick={choose}
        >
          {Icon && <Icon />}
          <span class="option-text">
            <span class="option-line">
              <span class="ellipsis">{label}</span>
              {note && <span class="option-note ellipsis">{note}</span>}
            </span>
            {description && <span class="muted">{description}</span>}
          </span>
          {current && <Check class="option-current" />}
        </li>
      ))}
    </ul>
  );
}

const searchableFrom = 9;
const mostShown = 200;

interface ChoicesProps {
  label: string;
  choices: Choice[];
  close: () => void;
  /** It is opened to be searched, however short it is. */
  searchFirst?: boolean;
  /** A key that moves on, as Down does. */
  isNextKey?: (event: KeyboardEvent) => boolean;
}

/** A list to pick from, as in a Popover. A long one can be searched. */
export function Choices({ label, choices, close, searchFirst = false, isNextKey }: ChoicesProps): VNode {
  const id = useId();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(() => choices.slice(0, mostShown).findIndex(({ current }) => current));
  const words = query.toLowerCase().split(/\s+/);
  const shown = choices
    .filter(({ label, note = "" }) => words.every((word) => `${note}/${label}`.toLowerCase().includes(word)))
    .slice(0, mostShown)
    .map((choice) => ({
      ...choice,
      choose: () => {
        close();
        choice.choose();
      },
    }));
  const at = Math.max(0, active);
  const press = (event: KeyboardEvent): void => {
    setActive(isNextKey?.(event) ? (at + 1) % Math.max(shown.length, 1) : (stepFor(event, at, shown.length) ?? at));
    if (event.key !== "Enter") return;
    event.preventDefault();
    shown[at]?.choose();
  };
  // Choices that had to be loaded come too late for autofocus.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus({ preventScroll: true }), []);
  const searchable = searchFirst || choices.length >= searchableFrom;
  return (
    <>
      <input
        ref={field}
        class={searchable ? "option-search" : "unseen"}
        role="combobox"
        aria-label={label}
        aria-expanded
        aria-controls={id}
        aria-activedescendant={shown[at] && `${id}-${at}`}
        placeholder={searchFirst ? label : t("Search")}
        autofocus
        readOnly={!searchable}
        value={query}
        onInput={({ currentTarget }) => {
          setQuery(currentTarget.value);
          setActive(0);
        }}
        onKeyDown={press}
      />
      <Options id={id} label={label} choices={shown} active={at} setActive={setActive} />
      {shown.length === 0 && <p class="option-none muted">{t("Nothing matches")}</p>}
    </>
  );
}
