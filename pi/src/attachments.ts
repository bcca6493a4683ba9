import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { Image, type Component } from "@earendil-works/pi-tui";
import type { pi as wire } from "../../web/src/wire/types.gen";

const preview = { maxWidthCells: 24, maxHeightCells: 6 };

/** The images whose markers are in Pi's editor, and their previews. */
export class Attachments implements Component {
  readonly #ui: ExtensionUIContext;
  readonly #all: { marker: string; image: ImageContent; preview: Image }[] = [];

  constructor(ui: ExtensionUIContext) {
    this.#ui = ui;
  }

  add({ image: { data = "", mimeType = "" }, replacing }: wire.Attachment): void {
    const ui = this.#ui;
    const [marker, draft] = [`[Image #${this.#all.length + 1}]`, ui.getEditorText()];
    if (replacing && draft.startsWith("!")) return; // a shell command needs the path
    const fallbackColor = (text: string): string => ui.theme.fg("dim", text);
    this.#all.push({
      marker,
      image: { type: "image", data, mimeType },
      preview: new Image(data, mimeType, { fallbackColor }, preview),
    });
    if (replacing && draft.includes(replacing)) ui.setEditorText(draft.replace(replacing, marker));
    else ui.pasteToEditor(marker);
  }

  imagesOf(text: string): ImageContent[] {
    return this.#all.filter(({ marker }) => text.includes(marker)).map(({ image }) => image);
  }

  render(width: number): string[] {
    const draft = this.#all.length > 0 ? this.#ui.getEditorText() : "";
    return this.#all.filter(({ marker }) => draft.includes(marker)).flatMap(({ preview }) => preview.render(width));
  }

  invalidate(): void {
    for (const { preview } of this.#all) preview.invalidate();
  }
}
