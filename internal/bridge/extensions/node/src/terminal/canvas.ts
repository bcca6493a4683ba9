// Pi's TUI, without a terminal. It keeps the focus and the overlays as ever, and Go does the painting.
import type { Component, Terminal, TUI } from "@earendil-works/pi-tui";
import type { remote } from "../../../../../../web/src/wire/types.gen";
import { unsupported } from "../faults.ts";
import { tui } from "../kit.ts";
import { look } from "./look.ts";

export interface Canvas extends TUI {
  getFocusedComponent(): Component | null;
  /** Hands bytes to the listeners, and then to what has the focus. */
  type(bytes: string): void;
  listens(): boolean;
  /** Draws a component, with its caret found. */
  draw(component: Component): remote.Drawing;
  drawOverlays(): { patches: remote.Patch[]; caret?: remote.Drawing["caret"] };
  close(): void;
}

/** What is private in Pi's TUI, at the version that we pin. */
interface Internals {
  inputListeners: Set<unknown>;
  renderedOverlayLayouts: { row: number; col: number; width: number; height: number }[];
  handleTerminalInput(bytes: string): void;
}

export function newCanvas(paint: () => void, print: (text: string) => void): Canvas {
  const size = {
    get columns(): number {
      return look?.width ?? 80;
    },
    get rows(): number {
      return look?.height ?? 24;
    },
    kittyProtocolActive: false,
    write: print,
  };
  const terminal = new Proxy(size, { get: (_, key) => (Reflect.get(size, key) as unknown) ?? (() => undefined) });

  return new (class extends tui.TuiMainScreen implements Canvas {
    readonly #internals = this as object as Internals;

    protected override doRender(): void {
      paint();
    }

    override stop(): void {
      unsupported("handing the terminal to another program (tui.stop)");
    }

    close(): void {
      this.stopped = true;
    }

    type(bytes: string): void {
      this.#internals.handleTerminalInput(bytes);
    }

    listens(): boolean {
      return this.#internals.inputListeners.size > 0;
    }

    draw(component: Component): remote.Drawing {
      return this.#withCaret(this.resolveFakeCursors(component.render(size.columns)));
    }

    drawOverlays(): ReturnType<Canvas["drawOverlays"]> {
      const { lines, caret } = this.#withCaret(this.compositeOverlays([], size.columns, size.rows));
      const patches = this.#internals.renderedOverlayLayouts.map(({ row, col, width, height }) => {
        const cut = lines.slice(row, row + height).map((line) => tui.sliceByColumn(line, col, width, true));
        return { row, column: col, width, lines: cut };
      });
      return { patches, caret };
    }

    #withCaret(lines: string[]): remote.Drawing {
      const at = this.extractCursorPosition(lines, lines.length);
      return { lines, caret: at ? { X: at.col, Y: at.row } : undefined };
    }
  })(terminal as object as Terminal, true);
}
