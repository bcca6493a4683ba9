// `ctx.ui` as every front end has it. A terminal adds to it.
import { stripVTControlCharacters } from "node:util";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { protocol } from "../../../../../web/src/wire/types.gen";
import { dialogs } from "./dialogs.ts";
import { allowed, report } from "./faults.ts";
import { tell } from "./link.ts";
import type { Session } from "./session.ts";
import { theme } from "./terminal/look.ts";
import { terminalUI } from "./terminal/ui.ts";

const nothing = (): undefined => undefined;

export function createUI(session: Session): ExtensionUIContext {
  const { opened, screen } = session;
  const text = (styled: string): string => (opened.plain ? stripVTControlCharacters(styled) : styled);
  const show = (request: Omit<protocol.UIRequest, "id">): void => {
    if (!session.closed && allowed(request.method === "notify" ? "notifications" : "changes")) tell("show", request);
  };
  const setEditorText = (text: string): void => show({ method: "set_editor_text", text });

  const common: ExtensionUIContext = {
    ...dialogs,
    theme,
    notify: (message, notifyType) => show({ method: "notify", message: text(message), notifyType }),
    setStatus: (statusKey, status) => show({ method: "setStatus", statusKey, statusText: text(status ?? "") }),
    setTitle: (title) => show({ method: "setTitle", title }),
    setWidget(widgetKey, content, options) {
      if (typeof content === "function") return;
      show({ method: "setWidget", widgetKey, widgetLines: content?.map(text), widgetPlacement: options?.placement });
    },
    setEditorText,
    pasteToEditor: setEditorText,
    custom: <Result>() => {
      // A client of Pi's RPC expects this to pass in silence, but a person would wonder.
      if (opened.plain) report("ui.custom", "it wants to show its own screen (ctx.ui.custom), which needs a terminal");
      return Promise.resolve(undefined as Result);
    },
    onTerminalInput: () => nothing,
    getEditorText: () => "",
    getAllThemes: () => [],
    getToolsExpanded: () => false,
    setTheme: () => ({ success: false, error: "ctx.ui.setTheme needs a terminal" }),
    getTheme: nothing,
    getEditorComponent: nothing,
    setEditorComponent: nothing,
    addAutocompleteProvider: nothing,
    setWorkingMessage: nothing,
    setWorkingVisible: nothing,
    setWorkingIndicator: nothing,
    setHiddenThinkingLabel: nothing,
    setFooter: nothing,
    setHeader: nothing,
    setToolsExpanded: nothing,
  };
  return screen ? terminalUI(session, screen, common) : common;
}
