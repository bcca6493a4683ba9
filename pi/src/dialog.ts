import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import {
  CURSOR_MARKER,
  decodePrintableKey,
  parseKey,
  renderFakeCursor,
  sliceByColumn,
  stripTerminalSequences,
  visibleWidth,
  type Component,
} from "@earendil-works/pi-tui";
import type { pi as wire, term, termKeys } from "../../web/src/wire/types.gen";
import { Lines } from "./lines.ts";

const [pasteStart, pasteEnd] = ["\x1b[200~", "\x1b[201~"];

export function pasteOf(data: string): string | undefined {
  return data.startsWith(pasteStart) ? data.slice(pasteStart.length).replace(pasteEnd, "") : undefined;
}

export function keyOf(data: string): termKeys.Key {
  return { Name: parseKey(data) ?? "", Text: decodePrintableKey(data) ?? (/\p{Cc}/u.test(data) ? "" : data) };
}

function withCaret(line: string, column: number): string {
  const before = sliceByColumn(line, 0, column);
  const [letter = " "] = stripTerminalSequences(sliceByColumn(line, column, 2));
  const after = sliceByColumn(line, column + visibleWidth(letter), visibleWidth(line));
  return before + " ".repeat(column - visibleWidth(before)) + CURSOR_MARKER + renderFakeCursor(letter) + after;
}

/** The child's dialog, in the place of Pi's editor. */
export class Dialog implements Component {
  focused = false;
  readonly #lines = new Lines();
  readonly #tell: (news: wire.News) => void;
  #done?: () => void;
  #typed = false;

  constructor(ui: ExtensionUIContext, asking: boolean, tell: (news: wire.News) => void) {
    this.#tell = tell;
    const blocked = asking ? { kind: "question" as const, message: "Waiting for your answer" } : undefined;
    void ui.custom<undefined>(
      (_tui, _theme, _keybindings, done) => {
        this.#done = () => done(undefined);
        return this;
      },
      { blocked },
    );
  }

  show({ Lines: lines, Caret: caret }: term.Frame): void {
    this.#lines.set(lines.map((line, row) => (row === caret?.Y ? withCaret(line, caret.X) : line)));
  }

  close(): void {
    this.#done?.();
  }

  /** Reports whether a key has come since it was last asked. */
  takeEcho(): boolean {
    const typed = this.#typed;
    this.#typed = false;
    return typed;
  }

  handleInput(data: string): void {
    const paste = pasteOf(data);
    this.#typed = true;
    this.#tell(paste === undefined ? { key: keyOf(data) } : { paste });
  }

  render(width: number): string[] {
    return this.#lines.render(width);
  }

  invalidate(): void {
    this.#lines.invalidate();
  }
}
