import { CornerDownRight, Image, ListEnd, Pencil, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { plural, t } from "../../i18n";
import { IconButton } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import type { chats } from "../../wire/types.gen";
import { unqueue } from "../actions";
import { Rewrite } from "../Rewrite";
import { useChat } from "../store";

/** The messages that wait for the model. */
export function Queue(): VNode | null {
  const { queued } = useChat().status.value;
  if (queued.length === 0) return null;
  return (
    <ul class="queue" aria-label={t("Queued messages")}>
      {queued.map((message) => (
        <Waiting key={message.id} message={message} />
      ))}
    </ul>
  );
}

function Waiting({ message }: { message: chats.Queued }): VNode {
  const chat = useChat();
  const [editing, setEditing] = useState(false);
  const { id, queue, text, images } = message;
  const save = async (edited: string): Promise<boolean> => {
    await chat.send("edit_queued", { queue, queuedId: id, message: edited });
    return true;
  };
  if (editing) {
    return (
      <li>
        <Rewrite text={text} mayBeEmpty={images > 0} action={t("Save")} save={save} onClose={() => setEditing(false)} />
      </li>
    );
  }
  return (
    <li>
      {queue === "steer" ? <CornerDownRight /> : <ListEnd />}
      <span class="queue-kind">{queue === "steer" ? t("Steer") : t("Follow up")}</span>
      <span class="queue-text ellipsis">{text.slice(0, 300)}</span>
      {images > 0 && <Image role="img" aria-label={plural(images, "{n} image", "{n} images")} />}
      <IconButton icon={Pencil} label={t("Edit")} onClick={() => setEditing(true)} />
      <IconButton
        icon={X}
        label={t("Remove")}
        onClick={(event) => event.detail < 2 && attempt(unqueue(chat, message))}
      />
    </li>
  );
}
