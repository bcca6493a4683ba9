import { CustomEditor, type KeybindingsManager } from "@earendil-works/pi-coding-agent";
import type { EditorTheme, TUI } from "@earendil-works/pi-tui";
import type { term } from "../../web/src/wire/types.gen";

/** A side and its margin. */
const inset = 2;
const minWidth = 12;

/** Pi's editor, with corners and sides round its rules. */
export class FramedEditor extends CustomEditor {
  readonly #border: () => term.Border;
  #bottom = "";

  constructor(tui: TUI, theme: EditorTheme, keybindings: KeybindingsManager, border: () => term.Border) {
    super(tui, theme, keybindings, { embedWorkingStatus: true });
    this.#border = border;
  }

  protected override renderBottomBorder(width: number, hiddenLineCount: number): string {
    return (this.#bottom = super.renderBottomBorder(width, hiddenLineCount));
  }

  #isFramed(width: number): boolean {
    return this.#border().Vertical.trim() !== "" && width >= minWidth;
  }

  override render(width: number): string[] {
    if (!this.#isFramed(width)) return super.render(width);
    const { TopLeft, TopRight, BottomLeft, BottomRight, Horizontal, Vertical } = this.#border();
    const rule = (left: string, line: string, right: string): string =>
      this.borderColor(left + Horizontal) + line.replaceAll("─", Horizontal) + this.borderColor(Horizontal + right);
    const side = this.borderColor(Vertical);
    const lines = super.render(width - 2 * inset);
    const bottom = lines.lastIndexOf(this.#bottom); // completions follow it
    return lines.map((line, row) => {
      if (row === 0) return rule(TopLeft, line, TopRight);
      if (row === bottom) return rule(BottomLeft, line, BottomRight);
      return row < bottom ? `${side} ${line} ${side}` : " ".repeat(inset) + line;
    });
  }

  override handleMouse(event: Parameters<CustomEditor["handleMouse"]>[0]): ReturnType<CustomEditor["handleMouse"]> {
    const shifted = { ...event, x: Math.max(event.x - inset, 0), width: event.width - 2 * inset };
    return super.handleMouse(this.#isFramed(event.width) ? shifted : event);
  }
}
