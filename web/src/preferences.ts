import { computed, effect, signal, type ReadonlySignal } from "@preact/signals";
import { speak } from "./i18n";
import { watch } from "./wire/client";
import type { preferences as wire } from "./wire/types.gen";

/** Studio's own settings. Nothing is drawn until they have arrived. */
export const preferences = signal<wire.Values>();

export function matches(query: string): ReadonlySignal<boolean> {
  const media = matchMedia(query);
  const matched = signal(media.matches);
  media.addEventListener("change", () => (matched.value = media.matches));
  return matched;
}

const systemIsDark = matches("(prefers-color-scheme: dark)");
const systemWantsContrast = matches("(prefers-contrast: more)");

/** In VS Code its theme outranks ours. */
export const editorTheme = signal<{ dark: boolean; contrast: boolean }>();

export const isDark = computed(() => {
  const theme = preferences.value?.theme;
  return editorTheme.value?.dark ?? (theme === "dark" || (theme !== "light" && systemIsDark.value));
});

export function followPreferences(): void {
  watch("preferences.watch", {}, (values) => {
    const wanted = values.language === "auto" ? navigator.language : values.language;
    void speak(wanted.toLowerCase().startsWith("zh") ? "zh-cn" : "en").finally(() => (preferences.value = values));
  });
  effect(() => {
    const root = document.documentElement;
    root.dataset.theme = isDark.value ? "dark" : "light";
    const contrast = preferences.value?.theme === "highContrast" || systemWantsContrast.value;
    root.toggleAttribute("data-contrast", editorTheme.value?.contrast ?? contrast);
  });
}
