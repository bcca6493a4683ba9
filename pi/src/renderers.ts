import type { ExtensionAPI, Theme, ToolRenderers } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import type { pi as wire, view } from "../../web/src/wire/types.gen";
import type { Attachments } from "./attachments.ts";
import { Lines } from "./lines.ts";
import type { Plugins } from "./plugins.ts";

interface Drawing {
  tools: string[];
  /** Those of the tools that Pi draws, and to which the child only adds lines. */
  extended: string[];
  thinking?: view.ThinkingStyle;
  edition: number;
}

/** What the last scene said. It outlives a session, since /reload redraws the transcript before the next starts. */
export const drawing = ((globalThis as { archimedesDrawing?: Drawing }).archimedesDrawing ??= {
  tools: [],
  extended: [],
  edition: 0,
});

type Asked = Omit<wire.Drawing, "width">;

/** A call as the child draws it. The old lines stay until the new ones come. */
class DrawnCall implements Component {
  readonly #lines = new Lines();
  readonly #plugins: Plugins;
  #asked: Asked;
  #background = "";
  #redraw = (): void => undefined;
  /** What the last request was for, and whether the call has changed since. */
  #drawnFor = "";
  #waiting = false;

  constructor(plugins: Plugins, call: wire.Call, placeholder: string[]) {
    this.#plugins = plugins;
    this.#asked = { call, outcome: { content: [], isError: false }, expanded: false };
    this.#lines.set(placeholder);
  }

  update(change: Partial<Asked>, background: string, redraw: () => void): void {
    const [last, next] = [this.#asked, { ...this.#asked, ...change }];
    const parts = ({ call, outcome, expanded }: Asked): unknown[] => [
      call.args,
      outcome.content,
      outcome.details,
      outcome.final,
      expanded,
    ];
    if (parts(next).some((part, i) => part !== parts(last)[i])) this.#drawnFor = "";
    [this.#asked, this.#background, this.#redraw] = [next, background, redraw];
  }

  render(width: number): string[] {
    const wanted = `${width} ${drawing.edition}`;
    if (wanted !== this.#drawnFor && !this.#waiting && this.#plugins.ready) {
      [this.#drawnFor, this.#waiting] = [wanted, true];
      this.#plugins.call("draw", { ...this.#asked, width }).then(
        (lines) => {
          // Pi's box has a colour, to which a line must come back after its own.
          this.#lines.set(
            lines.map((line) =>
              line.replaceAll("\x1b[49m", this.#background).replaceAll("\x1b[m", `\x1b[m${this.#background}`),
            ),
          );
          this.#waiting = false;
          this.#redraw();
        },
        () => (this.#waiting = false), // the next child draws it
      );
    }
    return this.#lines.render(width);
  }

  invalidate(): void {
    this.#lines.invalidate();
  }
}

type Context = Parameters<NonNullable<ToolRenderers["renderCall"]>>[2];
type RenderResult = NonNullable<ToolRenderers["renderResult"]>;

function update(plugins: Plugins, name: string, theme: Theme, context: Context, change: Partial<Asked>): DrawnCall {
  const call = { id: context.toolCallId, name, args: context.args };
  const placeholder = drawing.extended.includes(name) ? [] : [theme.bold(theme.fg("toolTitle", name))];
  const drawn = ((context.state as { archimedes?: DrawnCall }).archimedes ??= new DrawnCall(
    plugins,
    call,
    placeholder,
  ));
  const box = context.isPartial ? "toolPendingBg" : context.isError ? "toolErrorBg" : "toolSuccessBg";
  drawn.update({ call, expanded: context.expanded, ...change }, theme.getBgAnsi(box), context.invalidate);
  return drawn;
}

function outcomeOf(...[{ content, details }, { isPartial }, , { isError }]: Parameters<RenderResult>): wire.Outcome {
  return { content, details: details as unknown, isError, final: !isPartial };
}

function drawnByChild(plugins: Plugins, name: string): ToolRenderers {
  return {
    renderCall: (_args, theme, context) => update(plugins, name, theme, context, {}),
    renderResult: (result, options, theme, context) => {
      update(plugins, name, theme, context, { outcome: outcomeOf(result, options, theme, context) });
      return new Lines();
    },
  };
}

/** Pi's own drawing, with the child's lines below it once the call has ended. */
function extendedByChild(plugins: Plugins, name: string, pis?: ToolRenderers): ToolRenderers | undefined {
  const original = pis?.renderResult;
  if (!original) return pis;
  const renderResult: RenderResult = (result, options, theme, context) => {
    // Pi's renderer expects to be given back what it returned.
    const state = context.state as { archimedesAbove?: Component };
    const above = original(result, options, theme, { ...context, lastComponent: state.archimedesAbove });
    state.archimedesAbove = above;
    if (options.isPartial || !result.details) return above;
    const below = update(plugins, name, theme, context, { outcome: outcomeOf(result, options, theme, context) });
    return {
      render: (width) => [...above.render(width), ...below.render(width)],
      invalidate: () => [above, below].forEach((part) => part.invalidate()),
    };
  };
  return { ...pis, renderResult };
}

function styleThinking(markdown: string, { Label, LabelColor, Muted, Unindent }: view.ThinkingStyle): string {
  const body = markdown.replace(
    /^(```+)(.*)\n([^]*?)(?=^\1|(?![^]))/gm,
    (_, fence: string, language: string, code: string) => {
      const shared = Unindent
        ? (code.match(/^ *(?=\S)/gm) ?? []).reduce((least, indent) => Math.min(least, indent.length), 99)
        : 0;
      return `${fence}${Muted ? "" : language}\n${code.replace(new RegExp(`^ {${shared}}`, "gm"), "")}`;
    },
  );
  const color = Buffer.from(LabelColor, "base64").join(";");
  return Label ? `\x1b[38;2;${color}m${Label}\x1b[39m\n\n${body}` : body;
}

/** Turns the prompt of a command such as /init back into that command. Go's resources.CommandPrompt writes it. */
function asTyped(prompt: string): string {
  return prompt.replace(/^<command name="([^"]+)">\n[^]*?\n<\/command>\s*/, "/$1 ");
}

/** Registers what Pi asks for only while it loads. */
export function decorate(pi: ExtensionAPI, plugins: Plugins, attachments: () => Attachments | undefined): void {
  pi.registerToolRenderer((name, next) => {
    if (drawing.extended.includes(name)) return extendedByChild(plugins, name, next());
    return drawing.tools.includes(name) ? drawnByChild(plugins, name) : next();
  });
  pi.registerMarkdownTransformer(
    (markdown, { messageType }) => {
      if (messageType === "user") return asTyped(markdown);
      return drawing.thinking ? styleThinking(markdown, drawing.thinking) : markdown;
    },
    { messageTypes: ["user", "assistant-thinking"] },
  );
  pi.on("input", ({ text, images = [] }) => {
    const attached = attachments()?.imagesOf(text) ?? [];
    return attached.length > 0 ? { action: "transform", text, images: [...images, ...attached] } : undefined;
  });
}
