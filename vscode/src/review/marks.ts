import {
  MarkdownString,
  OverviewRulerLane,
  Range,
  ThemeColor,
  window,
  type DecorationOptions,
  type TextDocument,
  type TextEditor,
} from "vscode";
import { t } from "../texts";
import type { Block } from "./hunks";

const maxShown = 100;

/** Colours the lines that an agent added. An extension cannot add rows, so removed lines go beside them. */
export class Marks {
  readonly #added = window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new ThemeColor("diffEditor.insertedLineBackground"),
    overviewRulerColor: new ThemeColor("editorOverviewRuler.addedForeground"),
    overviewRulerLane: OverviewRulerLane.Left,
  });
  readonly #removed = window.createTextEditorDecorationType({
    overviewRulerColor: new ThemeColor("editorOverviewRuler.deletedForeground"),
    overviewRulerLane: OverviewRulerLane.Left,
    after: {
      margin: "0 0 0 2em",
      color: new ThemeColor("descriptionForeground"),
      backgroundColor: new ThemeColor("diffEditor.removedTextBackground"),
    },
  });

  draw(editor: TextEditor, blocks: Block[]): void {
    const added = blocks.filter(({ added }) => added > 0);
    editor.setDecorations(
      this.#added,
      added.map(({ line, added }) => new Range(line, 0, line + added - 1, 0)),
    );
    editor.setDecorations(
      this.#removed,
      blocks.flatMap((block) => removals(editor.document, block)),
    );
  }

  dispose(): void {
    this.#added.dispose();
    this.#removed.dispose();
  }
}

/** Each old line stands beside the new one in its place, and the last counts the rest. All are in the hover. */
function removals(document: TextDocument, { line, added, removed }: Block): DecorationOptions[] {
  const hoverMessage = new MarkdownString().appendCodeblock(removed.join("\n"), document.languageId);
  const first = added > 0 ? line : Math.max(line - 1, 0);
  const shown = removed.slice(0, Math.max(added, 1));
  return shown.map((text, i) => {
    const more = i === shown.length - 1 ? removed.length - shown.length : 0;
    const old = Array.from(text.trim()).slice(0, maxShown).join("");
    return {
      range: document.lineAt(Math.min(first + i, document.lineCount - 1)).range,
      hoverMessage,
      renderOptions: { after: { contentText: `− ${old}${more ? ` ${t("(and {n} more)", { n: more })}` : ""}` } },
    };
  });
}
