// Calls the models of the providers that extensions register, and signs in to them.
import type { AuthEvent, AuthPrompt, Context } from "@earendil-works/pi-ai";
import type { relay as wire, llm, protocol } from "../../../../../web/src/wire/types.gen";
import { ask } from "./dialogs.ts";
import { inBackground } from "./faults.ts";
import { ai } from "./kit.ts";
import { origin, tell } from "./link.ts";
import type { Session } from "./session.ts";

const loginPrefix = "login:";

export class Providers {
  readonly #session: Session;
  /** Settles when Go has been told of all registrations so far. */
  announced: Promise<void> = Promise.resolve();

  constructor(session: Session) {
    this.#session = session;
    session.loaded.registrations.onChange = () => {
      session.changed();
      inBackground("register_provider", this.announce());
    };
  }

  announce(): Promise<void> {
    const list = async (): Promise<void> => tell("providers", await this.#session.loaded.listModels());
    this.announced = this.announced.then(list, list);
    return this.announced;
  }

  async stream(request: wire.ModelRequest, progress: (piece: llm.Delta) => void): Promise<wire.Streamed> {
    const { loaded, runner } = this.#session;
    const { provider, system, messages, tools, thinking, maxTokens, sessionId } = request;
    const model = loaded.models.getModel(provider, request.model);
    if (!model) throw new Error(`no extension has the model ${provider}/${request.model} any more`);
    const context = { systemPrompt: system, messages, tools: tools.length > 0 ? tools : undefined } as Context;
    const events = loaded.models.streamSimple(model, context, {
      reasoning: thinking === "off" ? undefined : thinking,
      maxTokens,
      sessionId,
      signal: origin().signal,
      transformHeaders: (headers) => runner.emitBeforeProviderHeaders(headers),
      onPayload: (payload) => runner.emitBeforeProviderRequest(payload),
      onResponse: ({ status, headers }) => runner.emit({ type: "after_provider_response", status, headers }),
    });
    for await (const event of events) {
      if (!("contentIndex" in event)) continue;
      const { partial, ...delta } = event;
      const block = partial.content[event.contentIndex];
      const call = event.type === "toolcall_start" && block?.type === "toolCall" ? block : undefined;
      progress({ ...delta, id: call?.id, toolName: call?.name });
    }
    const reply = await events.result();
    const overflow = ai.isContextOverflow(reply, model.contextWindow);
    return { id: request.id, reply: reply as llm.Message, overflow, retryable: ai.isRetryableAssistantError(reply) };
  }

  /** Each provider that has a way to sign in gets a command for it. */
  commands(): protocol.SlashCommand[] {
    const { registrations, models } = this.#session.loaded;
    return registrations.ids().flatMap((id) => {
      const provider = models.getProvider(id);
      if (!provider?.auth.oauth && !provider?.auth.apiKey?.login) return [];
      const sourceInfo = { path: "builtin:extensions", source: "builtin", scope: "user", origin: "top-level" };
      return { name: loginPrefix + id, description: `Sign in to ${provider.name}`, source: "extension", sourceInfo };
    });
  }

  async login(command: string): Promise<void> {
    const { loaded, runner } = this.#session;
    const provider = loaded.models.getProvider(command.slice(loginPrefix.length));
    if (!provider) throw new Error(`no extension has the command /${command} any more`);
    const ui = runner.getUIContext();
    await loaded.models.login(provider.id, provider.auth.oauth ? "oauth" : "api_key", {
      signal: origin().signal,
      prompt: (prompt) => askFor(provider.name, prompt),
      notify: (event) => ui.notify(describe(event)),
    });
    await this.announce();
    ui.notify(`Signed in to ${provider.name}.`);
  }
}

async function askFor(title: string, prompt: AuthPrompt): Promise<string> {
  const options = prompt.type === "select" ? prompt.options : undefined;
  const kind = prompt.type === "select" || prompt.type === "secret" ? prompt.type : "input";
  const question = { kind, title: prompt.message, options: options?.map(({ label }) => ({ label })) } as const;
  const answer = await ask(question, { signal: prompt.signal }, title);
  if (!answer) throw new Error("the sign-in was cancelled");
  return options?.find(({ label }) => label === answer.chosen?.[0])?.id ?? answer.text ?? "";
}

function describe(event: AuthEvent): string {
  switch (event.type) {
    case "auth_url":
      return `Open ${event.url} to sign in. ${event.instructions ?? ""}`.trim();
    case "device_code":
      return `Open ${event.verificationUri}, and enter the code ${event.userCode}.`;
    default:
      return event.message;
  }
}
