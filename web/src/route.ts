import { signal } from "@preact/signals";

const read = (): string[] => location.hash.replace(/^#\/?|&?token=.*/g, "").split("/");

/** The parts of the address, as in ["chat", id] or ["settings", tab]. */
export const route = signal(read());

addEventListener("hashchange", () => (route.value = read()));

export function go(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", `#${path}`);
  route.value = read();
}
