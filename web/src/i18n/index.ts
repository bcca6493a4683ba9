import { signal } from "@preact/signals";
import type { i18n } from "../wire/types.gen";

export type Language = "en" | "zh-cn";

type Dictionary = Record<string, string>;

export const language = signal<Language>("en");
const dictionary = signal(new Map<string, string>());
const goDictionary = signal(new Map<string, string>());

const chinese = import.meta.glob<Dictionary>("./zh-cn/*.json", { import: "default" });

export async function speak(wanted: Language): Promise<void> {
  if (wanted === language.peek()) return;
  const [parts, go] =
    wanted === "en"
      ? [[], {}]
      : await Promise.all([
          Promise.all(Object.values(chinese).map((load) => load())),
          import("./zh-cn/go").then((module) => module.default),
        ]);
  dictionary.value = new Map(parts.flatMap((part) => Object.entries(part)));
  goDictionary.value = new Map(Object.entries<string>(go));
  language.value = wanted;
  document.documentElement.lang = wanted;
}

/** Translates English text and fills in its {names}. A test holds the dictionaries to the literals passed here. */
export function t(english: string, values: Record<string, string | number> = {}): string {
  return fill(dictionary.value.get(english) ?? english, values);
}

/**
 * Translates what Go wrote: a message by its id, and a string as its own id unless it is one of `messages`.
 * Text without a known id, such as another's plugin or a server makes, stays as it is.
 */
export function fromGo(text: i18n.Message | string, messages: (i18n.Message | undefined)[] = []): string {
  if (typeof text === "string") return fromGo(messages.find((known) => known?.text === text) ?? { id: text, text });
  const translation = goDictionary.value.get(text.id ?? "");
  if (translation === undefined) return text.text;
  const args = Object.entries(text.args ?? {}).map(([name, arg]) => [name, fromGo(arg)] as const);
  return fill(translation, Object.fromEntries(args));
}

function fill(text: string, values: Record<string, string | number>): string {
  return text.replace(/\{(\w+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  );
}

/** As `t`, with {n} for the count. */
export function plural(n: number, one: string, many: string): string {
  return t(n === 1 ? one : many, { n: n.toLocaleString(language.value) });
}
