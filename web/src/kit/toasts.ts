import { signal } from "@preact/signals";
import { sentence } from "../i18n/format";

export interface Toast {
  text: string;
  failed: boolean;
}

export const toasts = signal<Toast[]>([]);

export function dismiss(gone: Toast): void {
  toasts.value = toasts.value.filter((toast) => toast !== gone);
}

export function toast(text: string, failed = false): void {
  const shown = { text, failed };
  toasts.value = [...toasts.value.filter((other) => other.text !== text).slice(-2), shown];
  setTimeout(() => dismiss(shown), failed ? 12_000 : 3000);
}

export function messageOf(error: unknown): string {
  return sentence(error instanceof Error ? error.message : String(error));
}

/** Shows a failure, unless the work was called off. */
export function report(error: unknown): void {
  if (!(error instanceof DOMException && error.name === "AbortError")) toast(messageOf(error), true);
}

/** Lets work go on in the background, and shows it if it fails. */
export function attempt(work: Promise<unknown>): void {
  work.catch(report);
}
