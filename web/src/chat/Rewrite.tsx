import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { Button } from "../kit/controls";
import { report } from "../kit/toasts";
import { preferences } from "../preferences";
import { useChat } from "./store";

interface RewriteProps {
  text: string;
  /** A message with images needs no text. */
  mayBeEmpty: boolean;
  /** What the button says that calls `save`. */
  action: string;
  disabled?: boolean;
  /** Resolves to whether the text was taken. */
  save: (text: string) => Promise<boolean>;
  onClose: () => void;
}

/** Edits a message where it stands. If the message goes away meanwhile, what was typed moves to the composer. */
export function Rewrite({ text: original, mayBeEmpty, action, disabled, save, onClose }: RewriteProps): VNode {
  const { draft } = useChat();
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(original);
  const [saving, setSaving] = useState(false);
  const edit = useRef({ text, settled: false, shown: true }).current;
  edit.text = text;

  const rescue = (): void => {
    if (!edit.shown && !edit.settled && edit.text !== original) draft.putBack({ text: edit.text, images: [] });
  };
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.setSelectionRange(original.length, original.length);
    return () => {
      edit.shown = false;
      rescue();
    };
  }, []);

  const close = (): void => {
    edit.settled = true;
    onClose();
    draft.focus();
  };
  const blocked = Boolean(disabled) || saving || (!mayBeEmpty && text.trim() === "");
  const submit = async (): Promise<void> => {
    if (blocked) return;
    edit.settled = true;
    setSaving(true);
    edit.settled = await save(text.trimEnd()).catch((error: unknown) => {
      report(error);
      return false;
    });
    setSaving(false);
    if (edit.settled) close();
    else rescue();
  };
  const press = (event: KeyboardEvent): void => {
    const plain = !event.shiftKey && preferences.value?.chatSendShortcut !== "ctrlEnter";
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && event.target === field.current && (event.ctrlKey || event.metaKey || plain))
      void submit();
    else return;
    event.preventDefault();
  };
  return (
    <div class="rewrite" onKeyDown={press}>
      <textarea
        ref={field}
        aria-label={t("Edited message")}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <div class="rewrite-buttons">
        <Button kind="quiet" onClick={close}>
          {t("Cancel")}
        </Button>
        <Button kind="primary" disabled={blocked} onClick={() => void submit()}>
          {action}
        </Button>
      </div>
    </div>
  );
}
