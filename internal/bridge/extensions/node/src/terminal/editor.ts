// The draft, and the editor that an extension may put in the place of ours. Go keeps the text, and acts on it.
import type { CustomEditor, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Component, EditorComponent } from "@earendil-works/pi-tui";
import type { remote } from "../../../../../../web/src/wire/types.gen";
import { pi } from "../kit.ts";
import { origin } from "../link.ts";
import { keyOf } from "./keys.ts";
import { keybindings, look, theme } from "./look.ts";
import type { Part, Screen } from "./screen.ts";

type Factory = ReturnType<ExtensionUIContext["getEditorComponent"]>;

/** The application's actions that an editor passes on, beside those for which it has a callback. */
const actions = /^app\.(clear|suspend|thinking|model\.|tools|editor|message|session\.(new|tree|fork|resume))/;

export class Editor {
  readonly #screen: Screen;
  #custom: EditorComponent | undefined;
  #verdict: remote.Verdict = {};
  #typed = "";
  /** Stands for Go's own editor, to which it passes the keys that reach it. */
  readonly #ours: Component = {
    render: () => [],
    invalidate: () => undefined,
    handleInput: (bytes) => (this.#verdict = bytes === this.#typed ? { pass: true } : { key: keyOf(bytes) }),
  };
  factory: Factory;
  extension: string | undefined;
  text = "";

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  component(): Component {
    return this.#custom ?? this.#ours;
  }

  part(): Part | undefined {
    const component = this.#custom;
    return component && { component, extension: this.extension, place: "dialog", abandon: () => this.replace() };
  }

  /** Returns what Go is to do about the key that type hands on. */
  judge(bytes: string, type: () => void): remote.Verdict {
    this.#verdict = {};
    this.#typed = bytes;
    type();
    return this.#verdict;
  }

  /** Takes the text that Go has. */
  follow(text: string): void {
    if (text === this.text) return;
    this.text = text;
    this.#custom?.setText(text);
    this.#screen.requestRender();
  }

  replace(factory?: Factory): void {
    const borderColor = (text: string): string => theme.fg("borderMuted", text);
    const custom = factory?.(this.#screen.canvas, { borderColor, selectList: pi.getSelectListTheme() }, keybindings());
    this.factory = factory;
    this.extension = custom && origin().extension;
    this.#custom = custom;
    if (custom) this.#connect(custom);
    this.#screen.refocus();
    this.#screen.requestRender();
  }

  #connect(custom: EditorComponent & Partial<Omit<CustomEditor, keyof EditorComponent>>): void {
    custom.setText(this.text);
    custom.onChange = () => {
      const draft = custom.getExpandedText?.() ?? custom.getText();
      if (draft !== this.text) this.#screen.order({ draft });
      this.text = draft;
    };
    custom.onSubmit = (submit) => {
      custom.addToHistory?.(submit);
      this.#screen.order({ submit });
    };
    custom.setAutocompleteProvider?.(this.#screen.completions.forEditor());

    const pass = (action: string) => (): void => void (this.#verdict = { action } as remote.Verdict);
    custom.onEscape ??= pass("app.interrupt");
    custom.onCtrlD ??= pass("app.exit");
    custom.onPasteImage ??= pass("app.clipboard.pasteImage");
    custom.onExtensionShortcut ??= (bytes) => this.#screen.takeShortcut(bytes);
    for (const action of Object.keys(look?.keys ?? {})) {
      // Pi's own names start with "app." or "tui.", and the others are those of our plugins' shortcuts.
      if (actions.test(action) || !/^(app|tui)\./.test(action))
        custom.actionHandlers?.set(action as never, pass(action));
    }
  }
}
