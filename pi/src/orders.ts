import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { pi as wire, protocol, session } from "../../web/src/wire/types.gen";

type Content = Parameters<ExtensionAPI["sendUserMessage"]>[0];

export function keep(pi: ExtensionAPI, entry: session.Entry): void {
  const { type, customType = "", data, name, kind = "", provider = "", model = "", usage } = entry;
  const { content, display = false, details } = entry;
  if (type === "custom") pi.appendEntry(customType, data);
  else if (type === "custom_message")
    pi.sendMessage({ customType, content: content as Content, display, details }, { triggerTurn: false });
  else if (type === "session_info" && name) pi.setSessionName(name);
  else if (type === "usage" && usage) pi.appendUsage({ kind, provider, model, usage });
}

export function deliver(pi: ExtensionAPI, { message, as: deliverAs }: wire.Delivery): void {
  const { role, customType = "", display = false, details } = message ?? {};
  const content = message?.content as Content;
  if (role === "user") pi.sendUserMessage(content, { deliverAs });
  else pi.sendMessage({ customType, content, display, details }, { deliverAs, triggerTurn: true });
}

export function complain(ctx: ExtensionContext, message: string, severity: protocol.Severity = "error"): void {
  if (ctx.hasUI) ctx.ui.notify(message, severity);
  else process.stderr.write(`${message}\n`);
}

/** Does what a record of Pi's RPC says. Its dialogs come only where Pi has no terminal. */
export function display(
  ctx: ExtensionContext,
  request: protocol.UIRequest,
  answer: (answer: wire.Answer) => void,
): void {
  const { ui } = ctx;
  const { id, title = "", message = "", timeout } = request;
  const asked = (dialog: Promise<string | boolean | undefined>): void =>
    void dialog.then((given) => {
      const response =
        typeof given === "string" ? { value: given } : { confirmed: given, cancelled: given === undefined };
      answer({ id, response });
    });
  const methods: Record<string, () => void> = {
    notify: () => complain(ctx, message, request.notifyType),
    setStatus: () => ui.setStatus(`archimedes.${request.statusKey ?? ""}`, request.statusText),
    setWidget: () =>
      ui.setWidget(`archimedes.${request.widgetKey ?? ""}`, request.widgetLines, {
        placement: request.widgetPlacement,
      }),
    setTitle: () => ui.setTitle(title),
    set_editor_text: () => ui.setEditorText(request.text ?? ""),
    select: () => asked(ui.select(title, request.options ?? [], { timeout })),
    confirm: () => asked(ui.confirm(title, message, { timeout })),
    input: () => asked(ui.input(title, request.placeholder, { timeout })),
    editor: () => asked(ui.editor(title, request.prefill)),
  };
  methods[request.method]?.();
}
