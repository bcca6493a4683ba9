import { call } from "../../web/tests/model";
import { expect, type Editor } from "./editor";

export const edit = (path: string, ...pairs: [string, string][]) =>
  call("edit", { path, edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) });
export const bash = (command: string) => call("bash", { command });

export async function openChat(editor: Editor, file: string, settings = {}) {
  await editor.open({ "archimedes.ui": "webview", "editor.quickSuggestions": { other: "off" }, ...settings });
  await editor.edit(file);
  await editor.run("Archimedes: Open");
  await editor.chat();
}

export async function press(editor: Editor, file: string, ...keys: string[]) {
  await editor.tab(file).click();
  await expect(editor.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`)).toBeVisible();
  for (const key of keys) await editor.page.keyboard.press(key);
}

export async function typeAtEnd(editor: Editor, file: string, text: string) {
  await press(editor, file, "Control+End");
  await editor.page.keyboard.type(text);
  await expect(editor.tab(file)).toHaveClass(/dirty/);
}
