// All that extensions put on the terminal, which Go is sent as lines whenever it changes.
import type { Component } from "@earendil-works/pi-tui";
import type { remote } from "../../../../../../web/src/wire/types.gen";
import { allowed, inBackground, report } from "../faults.ts";
import { tui } from "../kit.ts";
import { origin, origins, tell, within } from "../link.ts";
import type { Session } from "../session.ts";
import { type Canvas, newCanvas } from "./canvas.ts";
import { Completions } from "./completions.ts";
import { Editor } from "./editor.ts";
import { bytesOf } from "./keys.ts";
import { keybindings } from "./look.ts";
import { Renderers } from "./renderers.ts";

export type Disposable = Component & { dispose?(): void };

/** A component in its place, with the extension that made it. */
export interface Part {
  component: Disposable;
  extension: string | undefined;
  place: "header" | "footer" | "aboveEditor" | "belowEditor" | "dialog" | "overlay";
  /** Ends the wait of whoever opened it. */
  abandon?: () => void;
}

/** A bell, or a desktop notification. Nothing else that an extension prints may reach the terminal. */
// eslint-disable-next-line no-control-regex
const signals = /\x1b\](?:9|99|777);[^\x00-\x1f\x7f-\x9f]*(?:\x07|\x1b\\)|^\x07$/g;

export class Screen {
  readonly #session: Session;
  readonly #parts = new Map<unknown, Part>();
  #sent = "";
  readonly canvas: Canvas;
  readonly editor: Editor;
  readonly renderers: Renderers;
  readonly completions: Completions;
  readonly working: remote.Working = {};
  thinkingLabel = "";

  constructor(session: Session) {
    this.#session = session;
    this.canvas = newCanvas(
      () => this.paint(),
      (text) => this.printed(text),
    );
    this.completions = new Completions(session);
    this.editor = new Editor(this);
    this.renderers = new Renderers(session, this.canvas);
    this.refocus();
    session.mirror.onChange = () => this.requestRender();
  }

  requestRender(): void {
    this.canvas.requestRender();
  }

  restyle(): void {
    this.canvas.invalidate();
    for (const { component } of this.#parts.values()) (component as Partial<Component>).invalidate?.();
    this.renderers.invalidate();
    this.#sent = "";
    this.requestRender();
  }

  order(order: remote.Order): void {
    if (!this.#session.closed && allowed("changes")) tell("order", order);
  }

  printed(text: string): void {
    for (const [signal] of text.matchAll(signals)) if (allowed("notifications")) this.order({ signal });
  }

  /** Puts a part in the place of any with its key. */
  set(key: unknown, part?: Omit<Part, "extension">): void {
    const old = this.#parts.get(key);
    this.#parts.delete(key);
    if (part) this.#parts.set(key, { ...part, extension: origin().extension });
    try {
      old?.component.dispose?.();
    } catch (error) {
      report("dispose", error, old?.extension);
    }
    if ((part ?? old)?.place === "dialog") this.refocus();
    this.requestRender();
  }

  #in(place: Part["place"]): Part[] {
    return [...this.#parts.values()].filter((part) => part.place === place);
  }

  refocus(): void {
    this.canvas.setFocus(this.#in("dialog").at(-1)?.component ?? this.editor.component());
  }

  input(input: remote.Input): remote.Verdict {
    const bytes = input.paste ? `\x1b[200~${input.paste}\x1b[201~` : bytesOf(input.key);
    const focused = this.canvas.getFocusedComponent();
    const part = [...this.#parts.values()].find(({ component }) => component === focused);
    const extension = part?.extension ?? this.editor.extension;
    const verdict = this.editor.judge(bytes, () => {
      try {
        within(extension, () => this.canvas.type(bytes));
      } catch (error) {
        report("input", error, extension);
        part?.abandon?.();
      }
    });
    this.paint(); // the next key may go by what this one has opened or closed
    return verdict;
  }

  #shortcuts(): ReturnType<Session["runner"]["getShortcuts"]> {
    return this.#session.runner.getShortcuts(keybindings().getResolvedBindings());
  }

  /** Returns whether some shortcut has the key. */
  takeShortcut(bytes: string): boolean {
    const key = [...this.#shortcuts().keys()].find((key) => tui.matchesKey(bytes, key));
    if (key) this.shortcut(key);
    return key !== undefined;
  }

  shortcut(key: string): void {
    const { runner, loaded } = this.#session;
    const shortcut = this.#shortcuts().get(key as never);
    if (!shortcut) return;
    within(loaded.nameOf(shortcut.extensionPath), () => {
      inBackground("shortcut", (async () => shortcut.handler(runner.createContext()))());
    });
  }

  /** Takes away a part that fails, so that it does not fail at every frame. */
  #draw(part: Part): remote.Drawing {
    try {
      return origins.run({ extension: part.extension }, () => this.canvas.draw(part.component));
    } catch (error) {
      report("render", error, part.extension);
      part.abandon?.();
      for (const [key, other] of this.#parts) if (other === part) this.set(key);
      return { lines: [] };
    }
  }

  #drawOverlays(): ReturnType<Canvas["drawOverlays"]> {
    try {
      return this.canvas.drawOverlays();
    } catch (error) {
      const top = this.#in("overlay").at(-1);
      report("render", error, top?.extension);
      if (top) top.abandon?.();
      else this.canvas.hideOverlay();
      return { patches: [] };
    }
  }

  paint(): void {
    if (this.#session.closed) return;
    const lines = (place: Part["place"]): string[] => this.#in(place).flatMap((part) => this.#draw(part).lines);
    const last = (place: Part["place"]): remote.Drawing | undefined => {
      const part = this.#in(place).at(-1);
      return part && this.#draw(part);
    };
    const { patches, caret } = this.#drawOverlays();
    const editor = this.editor.part();
    const scene: remote.Scene = {
      ...{ header: last("header"), footer: last("footer"), above: lines("aboveEditor"), below: lines("belowEditor") },
      ...{ dialog: last("dialog"), editor: editor && this.#draw(editor), overlays: patches, overlayCaret: caret },
      focused: this.canvas.getFocusedComponent() !== this.editor.component(),
      listens: this.canvas.listens(),
      shortcuts: [...this.#shortcuts().keys()],
      completes: this.completions.any(),
      draws: this.renderers.claims(),
      working: this.working,
      thinkingLabel: this.thinkingLabel,
    };
    const text = JSON.stringify(scene);
    if (text !== this.#sent) tell("scene", scene);
    this.#sent = text;
  }

  close(): void {
    for (const [key, part] of this.#parts) {
      part.abandon?.();
      this.set(key);
    }
    this.canvas.close();
  }
}
