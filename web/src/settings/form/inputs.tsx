import { X } from "lucide-preact";
import { createContext, type VNode } from "preact";
import { useContext, useId, useRef, useState } from "preact/hooks";
import { t } from "../../i18n";
import { IconButton, Switch } from "../../kit/controls";
import { Invalid, isObject, listOf, same, textOf, type Cell } from "./cells";

/** What ties a control to the label and the help around it. */
export const Labelled = createContext<{ id?: string; "aria-describedby"?: string }>({});

export interface InputProps {
  of: Cell;
  /** For a control that has no label of its own on the page. */
  label?: string;
  placeholder?: string;
}

function useLabel(label?: string): object {
  const around = useContext(Labelled);
  return label === undefined ? around : { "aria-label": label };
}

/** Keeps what was typed, such as "1.", for as long as the cell holds what it stands for. */
export function useTyped<T>(
  cell: Cell,
  format: (value: unknown) => T,
  parse: (typed: T) => unknown,
): [T, (typed: T) => void] {
  const [last, setLast] = useState<{ typed: T; value: unknown }>();
  const type = (typed: T): void => {
    const value = parse(typed);
    setLast({ typed, value });
    cell.set(value);
  };
  if (cell.value instanceof Invalid) return [cell.value.typed as T, type];
  return [last && same(last.value, cell.value) ? last.typed : format(cell.value), type];
}

export function Problem({ of, id }: { of: Cell; id?: string }): VNode | null {
  return of.value instanceof Invalid ? (
    <p id={id} class="settings-problem">
      {of.value.problem}
    </p>
  ) : null;
}

interface TypedProps extends InputProps {
  /** Makes it a text area of at least so many lines. */
  rows?: number;
  code?: boolean;
  suggestions?: readonly string[];
  format?: (value: unknown) => string;
  parse?: (typed: string) => unknown;
}

/** By default it takes one line, without the spaces round it. */
export function Text({ of, label, placeholder, rows, code, suggestions, ...codec }: TypedProps): VNode {
  const [typed, type] = useTyped(of, codec.format ?? textOf, codec.parse ?? ((text) => text.trim() || undefined));
  const id = useId();
  const invalid = of.value instanceof Invalid;
  const shared = {
    ...useLabel(label),
    class: code ? "input code" : "input",
    value: typed,
    placeholder,
    spellcheck: false,
    "aria-invalid": invalid,
    "aria-errormessage": invalid ? `${id}-problem` : undefined,
    ...(invalid && { "aria-describedby": `${id}-problem` }),
    onInput: (event: { currentTarget: { value: string } }) => type(event.currentTarget.value),
  };
  return (
    <div class="settings-input">
      {rows ? (
        <textarea {...shared} rows={rows} style={{ "--rows": rows }} />
      ) : (
        <input {...shared} type="text" autocomplete="off" list={suggestions && id} />
      )}
      {suggestions && (
        <datalist id={id}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
      <Problem of={of} id={`${id}-problem`} />
    </div>
  );
}

/** Text that is kept exactly as it is typed, even when it is empty. */
export function Prose(props: TypedProps): VNode {
  return <Text {...props} parse={(typed) => typed} />;
}

export interface Range {
  min?: number;
  max?: number;
  fraction?: boolean;
  /** Is accepted in place of a number. */
  word?: string;
}

export function Amount({ min = 0, max, fraction, word, ...props }: InputProps & Range): VNode {
  const parse = (typed: string): unknown => {
    const text = typed.trim().toLowerCase();
    if (text === "" || text === word) return text || undefined;
    const n = Number(text);
    if ((fraction ? Number.isFinite(n) : Number.isSafeInteger(n)) && n >= min && n <= (max ?? n)) return n;
    const wanted = fraction
      ? t("Enter a number, {min} or more", { min })
      : max === undefined
        ? t("Enter a whole number, {min} or more", { min })
        : t("Enter a whole number from {min} to {max}", { min, max });
    return new Invalid(typed, word ? t("{wanted}, or “{word}”", { wanted, word }) : wanted);
  };
  return <Text {...props} parse={parse} suggestions={word ? [word] : undefined} />;
}

/** A list, with one element on each line. */
export function Lines(props: InputProps): VNode {
  const parse = (typed: string): unknown => {
    const lines = typed.split("\n").filter((line) => line.trim() !== "");
    return lines.length > 0 ? lines : undefined;
  };
  return <Text {...props} code rows={2} format={(value) => listOf(value).map(textOf).join("\n")} parse={parse} />;
}

export function Json({ list = false, ...props }: InputProps & { list?: boolean }): VNode {
  const parse = (typed: string): unknown => {
    if (typed.trim() === "") return undefined;
    const value = parseJson(typed);
    if (list ? Array.isArray(value) : isObject(value)) return value;
    return new Invalid(typed, list ? t("Enter a JSON list") : t("Enter a JSON object"));
  };
  const format = (value: unknown): string => (value === undefined ? "" : JSON.stringify(value, null, 2));
  return <Text {...props} code rows={2} format={format} parse={parse} />;
}

/** JSON of any type, or else text. */
export function Loose(props: InputProps): VNode {
  const parse = (typed: string): unknown => {
    const value = parseJson(typed);
    return value === undefined ? typed.trim() : value;
  };
  const format = (value: unknown): string => (parse(textOf(value)) === value ? textOf(value) : JSON.stringify(value));
  return <Text {...props} code format={format} parse={parse} />;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function Toggle({ of, label, fallback }: InputProps & { fallback?: boolean }): VNode {
  const checked = typeof of.value === "boolean" ? of.value : Boolean(fallback);
  return <Switch {...useLabel(label)} checked={checked} onChange={(on) => of.set(on === fallback ? undefined : on)} />;
}

export function nameOf(value: unknown): string {
  return value === true ? t("On") : value === false ? t("Off") : textOf(value);
}

interface SelectProps extends InputProps {
  /** Of any JSON type. With a placeholder, none need be chosen. */
  choices: readonly unknown[];
  name?: (value: never) => string | undefined;
}

export function Select({ of, label, placeholder, choices, name }: SelectProps): VNode {
  const offered = placeholder === undefined ? choices : [undefined, ...choices];
  const all = offered.some((choice) => same(choice, of.value)) ? offered : [...offered, of.value];
  return (
    <select
      {...useLabel(label)}
      class="input"
      value={all.findIndex((choice) => same(choice, of.value))}
      onChange={(event) => of.set(all[Number(event.currentTarget.value)])}
    >
      {all.map((choice, index) => (
        <option key={index} value={index}>
          {choice === undefined ? placeholder : (name?.(choice as never) ?? nameOf(choice))}
        </option>
      ))}
    </select>
  );
}

export const masking = (on: boolean): { type: "password" } | { type: "text" } =>
  on ? { type: "password" } : { type: "text" };

const isHidden = (value: unknown): boolean => /^\[hidden:\w+\]$/.test(textOf(value));

/** A key. Go sends a mark in place of a stored one, which stays unless something is typed. */
export function Secret({ of, label, placeholder }: InputProps): VNode {
  const stored = useRef<unknown>(undefined);
  const hidden = isHidden(of.value);
  if (hidden) stored.current = of.value;
  const format = (value: unknown): string => (isHidden(value) ? "" : textOf(value));
  const [typed, type] = useTyped(of, format, (text) => text.trim() || stored.current);
  const forget = (): void => {
    stored.current = undefined;
    of.set(undefined);
  };
  return (
    <div class="settings-inline">
      <input
        {...useLabel(label)}
        class="input"
        {...masking(typed !== "" && !/^[!$]|^\w+ \$/.test(typed))}
        autocomplete="off"
        spellcheck={false}
        value={typed}
        placeholder={hidden ? t("Stored. Type to replace it") : placeholder}
        onInput={(event) => type(event.currentTarget.value)}
      />
      {hidden && label === undefined && <IconButton icon={X} label={t("Remove the stored value")} onClick={forget} />}
    </div>
  );
}
