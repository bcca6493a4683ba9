import { signal } from "@preact/signals";
import { attempt } from "../kit/toasts";
import { editorTheme } from "../preferences";
import { show } from "../route";
import { call, receive, setLine, type Home } from "../wire/client";
import type { FromPage, Place, ToPage } from "./protocol";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void; setState(place: Place): void };

const extension = acquireVsCodeApi();

/** Why the line is lost. */
export const failure = signal<string>();

export function restart(): void {
  extension.postMessage({ restart: true });
}

function hear(message: ToPage): void {
  if ("reply" in message) {
    receive(message.reply);
  } else if ("line" in message) {
    failure.value = message.line.reason;
    setLine(message.line.reason === undefined ? "open" : "lost");
  } else if ("place" in message) {
    extension.setState(message.place);
    show(message.place.route);
  } else {
    document.querySelector<HTMLElement>(".composer textarea")?.focus();
  }
}

function followTheme(): void {
  const read = (): void => {
    const kind = document.body.dataset.vscodeThemeKind ?? "";
    editorTheme.value = { dark: !kind.endsWith("light"), contrast: kind.includes("contrast") };
  };
  new MutationObserver(read).observe(document.body, { attributeFilter: ["data-vscode-theme-kind"] });
  read();
  document.getElementById("_defaultStyles")?.remove(); // VS Code's margins, and its colours for code and links
}

export function editorHome(): Home {
  followTheme();
  addEventListener("message", ({ data }: MessageEvent<ToPage>) => hear(data));
  setLine("open");
  extension.postMessage({ ready: true });
  return {
    post: (request) => extension.postMessage({ call: request }),
    openExternal: (url) => attempt(call("editor.openExternal", { url })),
    go: (route) => attempt(call("editor.go", { route })),
    entitle: (title) => void call("editor.entitle", { title }).catch(() => undefined),
  };
}
