import { env } from "vscode";
import chinese from "../../web/src/i18n/zh-cn/extension.json";
import { setting } from "./settings";

export function language(): "en" | "zh-cn" {
  const wanted = setting("language");
  return (wanted === "auto" ? env.language : wanted).startsWith("zh") ? "zh-cn" : "en";
}

/** Translates English text and fills in its {names}. VS Code's own l10n would not follow our setting. */
export function t(english: keyof typeof chinese, values: Record<string, string | number> = {}): string {
  const text = language() === "en" ? english : chinese[english];
  return text.replace(/\{(\w+)\}/g, (whole, name: string) => String(values[name] ?? whole));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification makes "[text](command:…)" a link, which no text of a model's, a file's or a server's may be. */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
