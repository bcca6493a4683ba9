import { signal } from "@preact/signals";

export type Language = "en" | "zh-cn";

type Dictionary = Record<string, string>;

export const language = signal<Language>("en");
const dictionary = signal(new Map<string, string>());

const chinese = import.meta.glob<Dictionary>("./zh-cn/*.json", { import: "default" });

export async function speak(wanted: Language): Promise<void> {
  if (wanted === language.peek()) return;
  const parts = wanted === "en" ? [] : await Promise.all(Object.values(chinese).map((load) => load()));
  dictionary.value = new Map(parts.flatMap((part) => Object.entries(part)));
  language.value = wanted;
  document.documentElement.lang = wanted;
}

/** Translates English text and fills in its {names}. A test holds the dictionaries to the literals passed here. */
export function t(english: string, values: Record<string, string | number> = {}): string {
  const text = dictionary.value.get(english) ?? english;
  return text.replace(/\{(\w+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  );
}

/** As `t`, with {n} for the count. */
export function plural(n: number, one: string, many: string): string {
  return t(n === 1 ? one : many, { n: n.toLocaleString(language.value) });
}
