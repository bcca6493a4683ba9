import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { Button, IconButton, Notice } from "./controls";
import { dismiss, toasts } from "./toasts";
import "./layers.css";

interface DialogProps {
  title: string;
  /** A drawer fills the height at the side. */
  size?: "small" | "large" | "drawer";
  /** Asked for by Escape and the close button. The dialog is open for as long as it is drawn. */
  onClose: () => void;
  footer?: ComponentChildren;
  children: ComponentChildren;
}

export function Dialog({ title, size = "small", onClose, footer, children }: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close(); // which gives the focus back
  }, []);
  const escape = (event: KeyboardEvent): void => {
    if (event.key !== "Escape" || document.querySelector(".popover")) return;
    event.preventDefault();
    event.stopPropagation();
    onClose();
  };
  return (
    <dialog ref={element} class={`dialog ${size}`} aria-labelledby={titleId} onKeyDown={escape} onCancel={onClose}>
      <header>
        <h2 id={titleId} class="ellipsis">
          {title}
        </h2>
        <IconButton icon={X} label={t("Close")} onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
      {footer && <footer>{footer}</footer>}
    </dialog>
  );
}

interface Confirmation {
  title: string;
  text: string;
  /** The verb on the button that goes ahead. */
  action: string;
  danger?: boolean;
}

const asked = signal<Confirmation & { answer: (yes: boolean) => void }>();

export function confirm(question: Confirmation): Promise<boolean> {
  asked.value?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      asked.value = undefined;
      resolve(yes);
    };
    asked.value = { ...question, answer };
  });
}

/** Draws what `confirm` asks and what `toast` tells. */
export function Layers(): VNode {
  const question = asked.value;
  const shelf = useRef<HTMLDivElement>(null);
  // Showing it again lifts it over the dialogs that have opened since.
  useLayoutEffect(() => {
    shelf.current?.togglePopover(false);
    shelf.current?.togglePopover(true);
  }, [toasts.value]);
  return (
    <>
      {question && (
        <Dialog
          title={question.title}
          onClose={() => question.answer(false)}
          footer={
            <>
              <Button autofocus onClick={() => question.answer(false)}>
                {t("Cancel")}
              </Button>
              <Button kind={question.danger ? "danger" : "primary"} onClick={() => question.answer(true)}>
                {question.action}
              </Button>
            </>
          }
        >
          <p>{question.text}</p>
        </Dialog>
      )}
      <div ref={shelf} class="toasts" popover="manual" role="status">
        {toasts.value.map((toast) => (
          <Notice
            key={toast.text}
            tone={toast.failed ? "danger" : "success"}
            actions={<IconButton icon={X} label={t("Dismiss")} onClick={() => dismiss(toast)} />}
          >
            {toast.text}
          </Notice>
        ))}
      </div>
    </>
  );
}
