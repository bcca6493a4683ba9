import "./theme.css";
import { render } from "preact";
import { App } from "./App";
import { shieldInputMethods } from "./kit/keys";
import { followPreferences } from "./preferences";
import { inEditor, settleIn } from "./wire/client";
import { browserHome } from "./wire/socket";

// Not awaited here: the editor's code imports from this file, and would wait for it in turn.
async function start(): Promise<void> {
  const editor = inEditor ? await import("./editor/Views") : undefined;
  settleIn(editor ? editor.editorHome() : browserHome());
  shieldInputMethods();
  followPreferences();
  render(editor ? <editor.Views /> : <App />, document.body);
}

void start();
