// What `ctx.ui` can do only in a terminal.
import { execFileSync } from "node:child_process";
import type { ExtensionUIContext, ReadonlyFooterDataProvider } from "@earendil-works/pi-coding-agent";
import type { OverlayHandle } from "@earendil-works/pi-tui";
import { tui } from "../kit.ts";
import { origin, within } from "../link.ts";
import type { Session } from "../session.ts";
import { currentTheme, keybindings, look, theme } from "./look.ts";
import type { Disposable, Screen } from "./screen.ts";

const maxWidgetLines = 10;

export function terminalUI(session: Session, screen: Screen, common: ExtensionUIContext): ExtensionUIContext {
  const { canvas, editor } = screen;
  const statuses = new Map<string, string>();
  const change = (make: () => unknown): void => {
    make();
    screen.requestRender();
  };
  return {
    ...common,
    custom: (factory, options) => custom(screen, factory, options) as never,
    setStatus(key, text) {
      change(() => (text === undefined ? statuses.delete(key) : statuses.set(key, text)));
      common.setStatus(key, text);
    },
    setWidget(key, content, { placement = "aboveEditor" } = {}) {
      const component = Array.isArray(content) ? textWidget(content) : content?.(canvas, theme);
      screen.set(`widget ${key}`, component && { component, place: placement });
    },
    setHeader: (factory) => screen.set("header", factory && { component: factory(canvas, theme), place: "header" }),
    setFooter(factory) {
      const component = factory?.(canvas, theme, footerData(session, statuses));
      screen.set("footer", component && { component, place: "footer" });
    },
    setWorkingMessage: (message) => change(() => (screen.working.message = message)),
    setWorkingVisible: (visible) => change(() => (screen.working.hidden = !visible)),
    setWorkingIndicator: ({ frames, intervalMs } = {}) =>
      change(() => Object.assign(screen.working, { frames, intervalMs: intervalMs && Math.round(intervalMs) })),
    setHiddenThinkingLabel: (label = "") => change(() => (screen.thinkingLabel = label)),

    onTerminalInput(handler) {
      const { extension } = origin();
      const remove = canvas.addInputListener((bytes) => within(extension, () => handler(bytes)));
      screen.requestRender();
      return () => change(remove);
    },
    getEditorText: () => editor.text,
    setEditorText(text) {
      editor.follow(text);
      screen.order({ draft: text });
    },
    pasteToEditor: (paste) => screen.order({ paste }),
    getEditorComponent: () => editor.factory,
    setEditorComponent: (factory) => editor.replace(factory),
    addAutocompleteProvider: (factory) => change(() => screen.completions.add(factory)),

    getToolsExpanded: () => look?.expanded ?? false,
    setToolsExpanded: (expanded) => screen.order({ expanded }),
    getAllThemes: () => (look?.themes ?? []).map((name) => ({ name, path: undefined })),
    getTheme: (name) => (name === currentTheme().name ? currentTheme() : undefined),
    setTheme(wanted) {
      const name = typeof wanted === "string" ? wanted : (wanted.name ?? "");
      if (!look?.themes.includes(name))
        return { success: false, error: `ctx.ui.setTheme: there is no theme "${name}"` };
      screen.order({ theme: name });
      return { success: true };
    },
  };
}

function textWidget(lines: string[]): Disposable {
  const shown = lines.length > maxWidgetLines ? [...lines.slice(0, maxWidgetLines), theme.fg("muted", "…")] : lines;
  const widget = new tui.Container();
  for (const line of shown) widget.addChild(new tui.Text(line, 1, 0));
  return widget;
}

type Custom = Parameters<ExtensionUIContext["custom"]>;

function custom(screen: Screen, factory: Custom[0], options: Custom[1] = {}): Promise<unknown> {
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  let open = true;
  let overlay: OverlayHandle | undefined;
  const done = (result: unknown): void => {
    open = false;
    overlay?.hide();
    screen.set(promise);
    resolve(result);
  };
  const abandon = (): void => done(undefined);
  origin().signal?.addEventListener("abort", abandon);

  (async () => {
    const component = await factory(screen.canvas, theme, keybindings(), done);
    if (!(open as boolean)) return;
    screen.set(promise, { component, abandon, place: options.overlay ? "overlay" : "dialog" });
    if (!options.overlay) return;
    const { overlayOptions: layout = { width: (component as { width?: number }).width } } = options;
    overlay = screen.canvas.showOverlay(component, typeof layout === "function" ? layout() : layout);
    options.onHandle?.(overlay);
  })().catch(reject);
  return promise;
}

function footerData({ opened, loaded }: Session, statuses: Map<string, string>): ReadonlyFooterDataProvider {
  const freshFor = 2000;
  let branch: string | null = null;
  let readAt = -freshFor;
  return {
    getExtensionStatuses: () => statuses,
    getAvailableProviderCount: () => new Set(loaded.models.getAvailableSnapshot().map(({ provider }) => provider)).size,
    onBranchChange: () => () => undefined, // the footer is drawn again after each message, and asks then
    getGitBranch() {
      if (performance.now() - readAt < freshFor) return branch;
      readAt = performance.now();
      try {
        const options = { cwd: opened.cwd, encoding: "utf8", stdio: "pipe" } as const;
        branch = execFileSync("git", ["branch", "--show-current"], options).trim() || "detached";
      } catch {
        branch = null;
      }
      return branch;
    },
  };
}
