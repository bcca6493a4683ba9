// Go has parsed the terminal's bytes into keys, and Pi's components want the bytes.
import type { termKeys } from "../../../../../../web/src/wire/types.gen";
import { tui } from "../kit.ts";

const codes: Record<string, number> = { escape: 27, enter: 13, tab: 9, space: 32, backspace: 127 };
const letters: Record<string, string> = { up: "A", down: "B", right: "C", left: "D", end: "F", home: "H" };
const functions: Record<string, string> = { f1: "P", f2: "Q", f3: "R", f4: "S" };
const numbers: Record<string, number> = {
  ...{ insert: 2, delete: 3, pageup: 5, pagedown: 6 },
  ...{ f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 },
};
const modifiers: Record<string, number> = { shift: 1, alt: 2, ctrl: 4, super: 8 };

/** Spells a key as old terminals do where they can, since components compare with that, and else as Kitty does. */
export function bytesOf({ Name, Text }: termKeys.Key): string {
  if (Text) return Text;
  if (Name === "shift+tab") return "\x1b[Z";
  const held = Name.split(/\+(?=.)/);
  const base = held.pop() ?? "";
  const bits = held.reduce((sum, name) => sum + (modifiers[name] ?? 0), 0);
  const suffix = bits ? `;${bits + 1}` : "";
  const [letter, number] = [letters[base] ?? functions[base], numbers[base]];
  if (letter) return bits ? `\x1b[1${suffix}${letter}` : `\x1b${base in functions ? "O" : "["}${letter}`;
  if (number) return `\x1b[${number}${suffix}~`;
  const code = codes[base] ?? base.codePointAt(0) ?? 0;
  if (bits === 0) return String.fromCodePoint(code);
  if (bits === modifiers.ctrl && /^[a-gj-ln-z]$/.test(base)) return String.fromCharCode(code & 0x1f);
  return `\x1b[${code}${suffix}u`;
}

/** The way back, for bytes that a listener has put in place of a key's. */
export function keyOf(bytes: string): termKeys.Key {
  const Name = tui.parseKey(bytes)?.toLowerCase() ?? "";
  return { Name, Text: /\p{Cc}/u.test(bytes) ? "" : bytes };
}
