import { signal } from "@preact/signals";

/** What the page shows, as in ["chat", id] or ["settings", tab]. Its home sets it. */
export const route = signal<string[]>([]);

export function show(path: string): void {
  route.value = path.replace(/^\//, "").split("/");
}
