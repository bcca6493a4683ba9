import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { t } from "../../i18n";
import { Button, Notice } from "../../kit/controls";
import { confirm } from "../../kit/Dialog";
import { attempt, messageOf, toast } from "../../kit/toasts";
import { CallError } from "../../wire/client";
import { hasInvalid, same } from "./cells";
import type { Form } from "./drafts";

export function mayDiscard(): Promise<boolean> {
  return confirm({
    title: t("Discard your changes?"),
    text: t("They have not been saved."),
    action: t("Discard"),
    danger: true,
  });
}

export async function discard<T>(form: Form<T>): Promise<void> {
  if (!form.dirty || (await mayDiscard())) form.drop();
}

interface SaveBarProps<T> {
  form: Form<T>;
  save: (overwrite: boolean) => Promise<unknown>;
  /** Reads the disk again. */
  refresh: () => Promise<unknown>;
  /** Starts a list's editor over from the disk. Such an editor closes when it is saved. */
  reopen?: () => Promise<unknown>;
  onFailure?: (message: string) => void;
}

export function SaveBar<T>({ form, save, refresh, reopen, onFailure }: SaveBarProps<T>): VNode {
  const [failure, setFailure] = useState<{ error: unknown; refused: T }>();
  const [busy, setBusy] = useState(false);
  const ready = form.dirty || reopen !== undefined;

  const submit = async (overwrite: boolean): Promise<void> => {
    if (busy || !ready) return;
    if (hasInvalid(form.value)) {
      setFailure({ error: t("Correct the marked fields first."), refused: form.value });
      document.querySelector<HTMLElement>(".settings [aria-invalid=true]")?.focus();
      return;
    }
    setBusy(true);
    try {
      await save(overwrite);
      await refresh();
      setFailure(undefined);
      form.settle();
      toast(t("Saved"));
    } catch (error) {
      setFailure({ error, refused: form.value });
      onFailure?.(messageOf(error));
    } finally {
      setBusy(false);
    }
  };
  const reload = async (): Promise<void> => {
    await (reopen?.() ?? refresh().then(form.drop));
    setFailure(undefined);
  };
  // A plain effect would leave the key to the form that was shown before, until the next paint.
  useLayoutEffect(() => {
    const shortcut = (event: KeyboardEvent): void => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      void submit(false);
    };
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  });
  const conflict = failure?.error instanceof CallError && failure.error.code === "changed";
  if (failure && (!ready || (!conflict && !same(failure.refused, form.value)))) setFailure(undefined);

  const ways = (
    <>
      <Button onClick={() => attempt(reload())}>{t("Reload")}</Button>
      <Button kind="danger" onClick={() => void submit(true)}>
        {t("Overwrite")}
      </Button>
    </>
  );
  return (
    <div class="settings-bar" aria-busy={busy}>
      {failure &&
        (conflict ? (
          <Notice tone="danger" actions={ways}>
            {t("This has changed on disk since you opened it. Reload to drop your edits, or overwrite it with them.")}
          </Notice>
        ) : (
          <Notice tone="danger">{messageOf(failure.error)}</Notice>
        ))}
      <div class="settings-inline">
        <span class="settings-help ellipsis" role="status">
          {form.dirty && t("Unsaved changes")}
        </span>
        <Button disabled={!ready} onClick={() => void discard(form)}>
          {reopen ? t("Cancel") : t("Discard")}
        </Button>
        <Button kind="primary" disabled={!ready} onClick={() => void submit(false)}>
          {t("Save")}
        </Button>
      </div>
    </div>
  );
}
