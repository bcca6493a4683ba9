// Draws the calls, messages and entries that extensions have renderers for, in Pi's own frames.
import type { ToolExecutionComponent, ToolRenderers } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@earendil-works/pi-tui";
import type { remote } from "../../../../../../web/src/wire/types.gen";
import { pi } from "../kit.ts";
import type { Session } from "../session.ts";
import { theme } from "./look.ts";

/** How many calls keep their components, and with them the state of their renderers. */
const keptCalls = 100;

export class Renderers {
  readonly #session: Session;
  readonly #calls = new Map<string, ToolExecutionComponent>();
  readonly #tui: TUI;
  #edition = 0;
  #drawing = false;

  constructor(session: Session, tui: TUI) {
    this.#session = session;
    const requestRender = (): void => {
      if (this.#drawing) return;
      this.#edition++;
      tui.requestRender();
    };
    this.#tui = Object.create(tui, { requestRender: { value: requestRender } }) as TUI;
  }

  invalidate(): void {
    this.#calls.clear();
    this.#edition++;
  }

  #forTool(name: string): ToolRenderers | undefined {
    const { runner } = this.#session;
    const found = runner.resolveToolRenderers(name, () => runner.getToolDefinition(name));
    return found?.renderCall || found?.renderResult ? found : undefined;
  }

  claims(): remote.Claims {
    const { tools, loaded } = this.#session;
    const { extensions } = loaded;
    return {
      tools: tools.all().flatMap(({ name }) => (this.#forTool(name) ? name : [])),
      messages: extensions.flatMap(({ messageRenderers }) => [...messageRenderers.keys()]),
      entries: extensions.flatMap(({ entryRenderers }) => [...(entryRenderers?.keys() ?? [])]),
      markdown: extensions.flatMap(({ markdownTransformer }) => [...(markdownTransformer?.messageTypes ?? [])]),
      edition: this.#edition,
    };
  }

  /** The transcript sets items apart itself. Markdown comes back as one text. */
  render(subject: remote.Subject): string[] {
    const { runner } = this.#session;
    const { markdown, width } = subject;
    if (markdown) {
      const context = { messageType: markdown.kind as "assistant", isStreaming: false, availableWidth: width };
      return [runner.getMarkdownTransformers().reduce((text, transform) => transform(text, context), markdown.text)];
    }
    this.#drawing = true;
    try {
      const lines = this.#component(subject)?.render(width) ?? [];
      return lines.slice(lines[0] === "" ? 1 : 0);
    } finally {
      this.#drawing = false;
    }
  }

  #component({ call, message, entry, expanded }: remote.Subject): Component | undefined {
    const { runner } = this.#session;
    if (call) return this.#call(call, expanded);
    if (message) {
      const content = message.content?.length === 1 ? (message.content[0]?.text ?? message.content) : message.content;
      const renderer = runner.getMessageRenderer(message.customType ?? "");
      const component = new pi.CustomMessageComponent({ ...message, content } as never, renderer);
      component.setExpanded(expanded);
      return component;
    }
    const options = { expanded, keyText: pi.keyText, keyHint: pi.keyHint };
    return runner.getEntryRenderer(entry?.customType ?? "")?.(entry as never, options, theme);
  }

  #call({ id, name, args, result, running, failed }: remote.Call, expanded: boolean): Component {
    const { cwd } = this.#session.opened;
    const component =
      this.#calls.get(id) ??
      new pi.ToolExecutionComponent(name, id, args ?? {}, { showImages: false }, this.#forTool(name), this.#tui, cwd);
    this.#calls.delete(id);
    if (id) this.#calls.set(id, component);
    for (const oldest of this.#calls.keys()) if (this.#calls.size > keptCalls) this.#calls.delete(oldest);

    if (args) {
      component.updateArgs(args);
      component.setArgsComplete();
      component.markExecutionStarted();
    }
    if (!running || result.content.length > 0) component.updateResult({ ...result, isError: failed }, running);
    component.setExpanded(expanded);
    return component;
  }
}
