import { ArrowUp, ImagePlus, Square, X } from "lucide-preact";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { t } from "../../i18n";
import { IconButton } from "../../kit/controls";
import { attempt, report } from "../../kit/toasts";
import { preferences } from "../../preferences";
import { suiteCommands } from "../../suite/commands";
import { Slot } from "../../suite/slots";
import { call } from "../../wire/client";
import type { drafts, protocol } from "../../wire/types.gen";
import { stop } from "../actions";
import { builtIns, commandsOf, type Command, type InfoPage } from "../commands";
import { Thumbnail } from "../rows/Images";
import { useChat, type Chat } from "../store";
import { attach, imageTypes } from "./attachments";
import { Editor } from "./Editor";
import { Meter, ModelPicker, ThinkingPicker } from "./pickers";
import { Queue } from "./Queue";
import "./composer.css";

export function Composer({ show }: { show: (page: InfoPage) => void }): VNode {
  const chat = useChat();
  const { draft } = chat;
  const picker = useRef<HTMLInputElement>(null);
  const { running, compacting, shells } = chat.status.value;
  const images = draft.images.value;
  const { own, offered } = commandsOf(chat, [...builtIns(show), ...suiteCommands(chat)]);

  const submit = (delivery: protocol.Delivery): void => {
    const message = { text: draft.text.peek().trimEnd(), images: draft.images.peek() };
    if (/^[!\s]*$/.test(message.text) && message.images.length === 0) return;
    draft.remember(message.text);
    draft.edit({ text: "", images: [] });
    draft.focus();
    deliver(chat, own, message, delivery).catch((error: unknown) => {
      draft.putBack(message);
      report(error);
    });
  };

  const send = preferences.value?.chatSendShortcut === "ctrlEnter" ? "Ctrl+Enter" : "Enter";
  const placeholder = running
    ? t("{send} to steer, Alt+Enter to follow up", { send })
    : t("Ask anything. @ for files, / for commands");
  return (
    <div class="composer glass">
      <Queue />
      {images.length > 0 && (
        <div class="thumbnails">
          {images.map((image, i) => (
            <Thumbnail image={image} label={t("Image {n}", { n: i + 1 })}>
              <IconButton
                icon={X}
                label={t("Remove image {n}", { n: i + 1 })}
                onClick={() => draft.edit({ images: images.toSpliced(i, 1) })}
              />
            </Thumbnail>
          ))}
        </div>
      )}
      <Caveat />
      <Editor commands={offered} placeholder={placeholder} submit={submit} />
      <div class="composer-bar">
        <div class="composer-choices">
          <ModelPicker />
          <ThinkingPicker />
          <Slot name="picker" />
        </div>
        <Meter onClick={() => show("session")} />
        <IconButton icon={ImagePlus} label={t("Attach images")} onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          accept={imageTypes.join()}
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attempt(attach(draft, [...(currentTarget.files ?? [])]));
            currentTarget.value = "";
          }}
        />
        {(running || compacting || shells > 0) && (
          <IconButton class="stop" icon={Square} label={t("Stop the agent")} onClick={() => attempt(stop(chat))} />
        )}
        <SendButton steers={running} onClick={() => submit("steer")} />
      </div>
    </div>
  );
}

/** Sends a message as a shell command, a command of the page's own, or a prompt. */
async function deliver(
  chat: Chat,
  own: Command[],
  { text, images }: drafts.Draft,
  delivery: protocol.Delivery,
): Promise<void> {
  const [, bangs, script] = /^(!!?)(.*)$/s.exec(text) ?? [];
  const [, name, argument = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
  const command = own.find((command) => command.name === name);
  const takesNoImages =
    script ?? command ?? chat.commands.peek().find((c) => c.name === name && c.source === "extension");
  if (name && !command && !takesNoImages)
    await call("chats.checkCommand", { chat: chat.id, text, own: own.map((command) => command.name) });
  if (takesNoImages && images.length > 0) chat.draft.edit({ images: images.splice(0) });

  if (command) await command.run(chat, argument);
  else if (script === undefined) await chat.prompt(text, images, delivery);
  else {
    chat.sent.value++;
    await chat.send("bash", { command: script.trim(), excludeFromContext: bangs === "!!" });
  }
}

function SendButton({ steers, onClick }: { steers: boolean; onClick: () => void }): VNode | null {
  const { draft } = useChat();
  const empty = draft.text.value.trim() === "" && draft.images.value.length === 0;
  if (empty && steers) return null;
  return (
    <IconButton
      class="send"
      icon={ArrowUp}
      label={steers ? t("Steer") : t("Send")}
      disabled={empty}
      onClick={onClick}
    />
  );
}

/** Says what is not obvious about how the draft will be taken. */
function Caveat(): VNode | null {
  const chat = useChat();
  const { model } = chat.status.value.state;
  const bangs = /^!{0,2}/.exec(chat.draft.text.value)?.[0];
  if (bangs === "!!") return <p class="composer-caveat">{t("Runs in the shell. The model sees none of it.")}</p>;
  if (bangs) return <p class="composer-caveat">{t("Runs in the shell. The model sees the output.")}</p>;
  if (!model || model.input.includes("image") || chat.draft.images.value.length === 0) return null;
  return (
    <p class="composer-caveat warning" role="status">
      {t("{model} takes only text, and will not see the images.", { model: model.name })}
    </p>
  );
}
