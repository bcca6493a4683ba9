import { ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { hasInvalid } from "./cells";
import { Labelled } from "./inputs";
import "./form.css";

interface FieldProps {
  label: string;
  help?: string;
  /** Takes the whole width. */
  whole?: boolean;
  children: ComponentChildren;
}

function useTies(help?: string): { id: string; "aria-describedby"?: string } {
  const id = useId();
  return { id, "aria-describedby": help ? `${id}-help` : undefined };
}

/** A control below its label, in a grid of `Fields`. */
export function Field({ label, help, whole, children }: FieldProps): VNode {
  const ties = useTies(help);
  return (
    <div class={whole ? "settings-field whole" : "settings-field"}>
      <label for={ties.id}>{label}</label>
      <Labelled value={ties}>{children}</Labelled>
      {help && (
        <p id={ties["aria-describedby"]} class="settings-help">
          {help}
        </p>
      )}
    </div>
  );
}

export function Fields({ tight, children }: { tight?: boolean; children: ComponentChildren }): VNode {
  return <div class={tight ? "settings-fields tight" : "settings-fields"}>{children}</div>;
}

/** A control beside its label, in a `Card`. Notes follow the label. */
export function Row({ label, help, whole, notes, children }: FieldProps & { notes?: ComponentChildren }): VNode {
  const ties = useTies(help);
  return (
    <div class={whole ? "settings-row whole" : "settings-row"}>
      <div>
        <div class="settings-line">
          <label for={ties.id}>{label}</label>
          {notes}
        </div>
        {help && (
          <p id={ties["aria-describedby"]} class="settings-help">
            {help}
          </p>
        )}
      </div>
      <Labelled value={ties}>{children}</Labelled>
    </div>
  );
}

export function Card({ children }: { children: ComponentChildren }): VNode {
  return <div class="settings-card">{children}</div>;
}

interface SectionProps {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, action, children }: SectionProps): VNode {
  const id = useId();
  return (
    <section class="settings-section" aria-labelledby={id}>
      <div class="settings-heading">
        <h3 id={id}>{title}</h3>
        {action}
      </div>
      {children}
    </section>
  );
}

interface FoldProps extends SectionProps {
  note?: string;
  open?: boolean;
  /** The values inside. It stays open while one is invalid. */
  holds?: unknown;
}

export function Fold({ title, note, action, open = false, holds, children }: FoldProps): VNode {
  const [opened, setOpened] = useState(open);
  if (!opened && hasInvalid(holds)) setOpened(true);
  return (
    <div class="settings-fold" role="group" aria-label={title}>
      <div class="settings-fold-head">
        <button type="button" aria-expanded={opened} onClick={() => setOpened(!opened)}>
          <ChevronRight />
          <span class="ellipsis">{title}</span>
          <span class="settings-help ellipsis">{note}</span>
        </button>
        {action}
      </div>
      {opened && <div class="settings-fold-body">{children}</div>}
    </div>
  );
}

interface SegmentsProps<T> {
  label: string;
  value: T;
  choices: [value: T, name: string][];
  choose: (value: T) => void;
}

export function Segments<T extends string>({ label, value, choices, choose }: SegmentsProps<T>): VNode {
  const group = useId();
  const [, redraw] = useState({});
  const pick = (choice: T): void => {
    choose(choice);
    redraw({}); // which takes the tick back if the choice is not taken
  };
  return (
    <div class="settings-segments" role="radiogroup" aria-label={label}>
      {choices.map(([choice, name]) => (
        <label key={choice}>
          <input type="radio" name={group} checked={choice === value} onChange={() => pick(choice)} />
          {name}
        </label>
      ))}
    </div>
  );
}
