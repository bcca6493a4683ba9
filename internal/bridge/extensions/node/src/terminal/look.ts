// Gives Pi's components our terminal's size, colours and keys.
import type { KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";
import type { KeybindingDefinitions } from "@earendil-works/pi-tui";
import type { remote, termTheme } from "../../../../../../web/src/wire/types.gen";
import { pi, tui } from "../kit.ts";

/** Where Pi keeps the theme in use, under its new name and its old one. */
const slots = [Symbol.for("@earendil-works/pi-coding-agent:theme"), Symbol.for("@mariozechner/pi-coding-agent:theme")];

export let look: remote.Look | undefined;

pi.initTheme("dark");

export function currentTheme(): Theme {
  return Reflect.get(globalThis, slots[0] as symbol) as Theme;
}

/** Follows each change of theme, for a component that keeps it. */
export const theme = new Proxy(currentTheme(), { get: (_, key) => Reflect.get(currentTheme(), key) as unknown });

export function keybindings(): KeybindingsManager {
  return tui.getKeybindings() as never; // Pi does not export its subclass, so rememberLook adds what that has
}

export function rememberLook(next: remote.Look): void {
  look = next;
  Object.assign(process.stdout, { columns: next.width, rows: next.height });
  // Only text and colours reach the terminal, so an image must draw its stand-in.
  tui.setCapabilities({ images: null, trueColor: true, hyperlinks: next.theme?.Links ?? false });
  const bound = Object.entries(next.keys).map(([action, keys]) => [action, { defaultKeys: keys }]);
  const definitions = { ...tui.TUI_KEYBINDINGS, ...Object.fromEntries(bound) } as KeybindingDefinitions;
  const manager = new tui.KeybindingsManager(definitions);
  tui.setKeybindings(Object.assign(manager, { getEffectiveConfig: () => manager.getResolvedBindings() }));
  if (next.theme) slots.forEach((slot) => Reflect.set(globalThis, slot, themeOf(next.theme as termTheme.Theme)));
}

function themeOf({ Name, Dark, Colors }: termTheme.Theme): Theme {
  const values = Object.keys(currentTheme().colors).map((role) => {
    const color = Colors[role];
    return [role, valueOf(color?.Fg ?? "")];
  });
  const colors = Object.fromEntries(values) as never;
  return new pi.Theme(colors, colors, "truecolor", { name: Name, appearance: Dark ? "dark" : "light" });
}

/** Turns the sequence that starts a colour into what a theme's file would say. */
function valueOf(sequence: string): string | number {
  const [first = 0, kind, ...rest] = sequence.slice(2, -1).split(";").map(Number);
  if (first === 38) return kind === 5 ? (rest[0] ?? 0) : `#${Buffer.from(rest).toString("hex")}`;
  if (first >= 30 && first <= 37) return first - 30;
  return first >= 90 && first <= 97 ? first - 82 : "";
}
