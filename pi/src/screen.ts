import type { ExtensionContext, ReadonlyFooterDataProvider } from "@earendil-works/pi-coding-agent";
import { isKeyRelease, matchesKey, type Component, type KeyId, type TUI } from "@earendil-works/pi-tui";
import type { frontTui, pi as wire } from "../../web/src/wire/types.gen";
import { Attachments } from "./attachments.ts";
import { Dialog, keyOf, pasteOf } from "./dialog.ts";
import { FramedEditor } from "./editor.ts";
import { Lines } from "./lines.ts";
import { lookOf } from "./look.ts";
import { drawing } from "./renderers.ts";
import type { Plugins } from "./plugins.ts";

/** Puts the child's scene in Pi's terminal UI, and tells the child of the size, the theme and the keys. */
export class Screen {
  readonly attachments: Attachments;
  readonly #ctx: ExtensionContext;
  readonly #plugins: Plugins;
  readonly #slots = { header: new Lines(), above: new Lines(), below: new Lines(), footer: new Lines() };
  readonly #stopListening: () => void;
  #tui!: TUI;
  #scene?: frontTui.Scene;
  #dialog?: Dialog;
  #footerData?: ReadonlyFooterDataProvider;
  #told = { size: "", theme: "", statuses: "" };
  #closed = false;

  constructor(ctx: ExtensionContext, plugins: Plugins) {
    this.#ctx = ctx;
    this.#plugins = plugins;
    this.attachments = new Attachments(ctx.ui);
    ctx.ui.setWidget("archimedes.above", () => this.#slots.above);
    ctx.ui.setWidget("archimedes.images", () => this.attachments);
    // This one is drawn in every frame, and so notices each change.
    const render = (width: number): string[] => {
      this.#notice();
      return this.#slots.below.render(width);
    };
    const below = (tui: TUI): Component => {
      this.#tui = tui;
      return { render, invalidate: () => (this.#told.size = "") };
    };
    ctx.ui.setWidget("archimedes.below", below, { placement: "belowEditor" });
    this.#stopListening = ctx.ui.onTerminalInput((data) => (this.#take(data) ? { consume: true } : undefined));
  }

  /** Tells a new child all that it must know to draw. */
  introduce(): void {
    this.#told = { size: "", theme: "", statuses: "" };
    this.#notice();
  }

  obey({ scene, signal, insert, attach }: wire.Order): void {
    if (scene) this.#show(scene);
    if (signal) this.#tui.terminal.write(signal);
    if (insert) this.#ctx.ui.pasteToEditor(insert);
    if (attach) this.attachments.add(attach);
    if (insert ?? attach) this.#tui.requestRender();
  }

  redrawCalls(): void {
    drawing.edition++;
    this.#tui.requestRender();
  }

  /** Takes down what would mislead once the child is gone. */
  clear(): void {
    if (this.#scene) this.#show({ ...this.#scene, above: [], below: [], footer: [], dialog: undefined, shortcuts: [] });
    for (const key of [...(this.#footerData?.getExtensionStatuses().keys() ?? [])])
      if (key.startsWith("archimedes.")) this.#ctx.ui.setStatus(key, undefined);
  }

  close(): void {
    this.#closed = true;
    this.#dialog?.close();
    this.#stopListening();
  }

  #notice(): void {
    if (this.#closed) return;
    const told = this.#told;
    const { columns, rows } = this.#tui.terminal;
    if (told.size !== (told.size = `${columns}x${rows}`)) {
      const look = lookOf(this.#ctx.ui.theme, columns, rows);
      this.#plugins.tell({ look });
      if (told.theme !== (told.theme = JSON.stringify(look.theme))) this.redrawCalls();
    }
    const statuses = Object.fromEntries(this.#footerData?.getExtensionStatuses() ?? []);
    if (told.statuses !== (told.statuses = JSON.stringify(statuses))) this.#plugins.tell({ statuses });
  }

  /** Reports whether the input is a shortcut of a view's. */
  #take(data: string): boolean {
    if (isKeyRelease(data)) return false;
    const editing = "getText" in Object((this.#tui as TUI & { getFocusedComponent(): unknown }).getFocusedComponent());
    const isShortcut = editing && Boolean(this.#scene?.shortcuts.some((key) => matchesKey(data, key as KeyId)));
    this.#plugins.tell({
      typed: true,
      key: isShortcut ? keyOf(data) : undefined,
      paste: editing ? pasteOf(data) : undefined,
    });
    return isShortcut;
  }

  #show(scene: frontTui.Scene): void {
    const { ui } = this.#ctx;
    const [last, slots] = [this.#scene, this.#slots];
    const had = { header: !slots.header.empty, footer: !slots.footer.empty };
    this.#scene = scene;
    for (const slot of ["header", "above", "below", "footer"] as const) slots[slot].set(scene[slot]);
    if (had.header === slots.header.empty) ui.setHeader(had.header ? undefined : () => slots.header);
    if (had.footer === slots.footer.empty)
      ui.setFooter(had.footer ? undefined : (_tui, _theme, data) => ((this.#footerData = data), slots.footer));
    if (!last && !ui.getEditorComponent())
      ui.setEditorComponent(
        (tui, theme, keybindings) => new FramedEditor(tui, theme, keybindings, () => (this.#scene ?? scene).border),
      );

    if (scene.thinking.Label !== last?.thinking.Label) ui.setHiddenThinkingLabel(scene.thinking.Label);
    // Pi has restyled the transcript for a new theme before the label's colour for it is here.
    const restyle = last && scene.thinking.LabelColor !== last.thinking.LabelColor;
    Object.assign(drawing, { tools: scene.tools, extended: scene.extended, thinking: scene.thinking });
    if (restyle) this.#tui.invalidate();
    if (scene.edition !== last?.edition) this.redrawCalls();

    if (scene.dialog)
      (this.#dialog ??= new Dialog(ui, scene.asking, (news) => this.#plugins.tell(news))).show(scene.dialog);
    else this.#dialog?.close();
    if (!scene.dialog) this.#dialog = undefined;
    // A key's echo would otherwise wait for the next frame.
    if (this.#dialog?.takeEcho()) this.#tui.renderNow();
    else this.#tui.requestRender();
  }
}
