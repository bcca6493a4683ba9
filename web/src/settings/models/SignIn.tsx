import { ExternalLink } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { fromGo, t } from "../../i18n";
import { Button, CopyButton, Notice, Spinner } from "../../kit/controls";
import { Dialog } from "../../kit/Dialog";
import { useLoad } from "../../kit/hooks";
import { attempt, messageOf, toast } from "../../kit/toasts";
import { call, openExternal, stream } from "../../wire/client";
import type { models, settingsProviders as wire } from "../../wire/types.gen";
import { masking } from "../form/inputs";
import { mayDiscard } from "../form/SaveBar";

interface Props {
  account: wire.Account;
  method: models.Method;
  refresh: () => Promise<unknown>;
  close: () => void;
}

/** One sign-in, or the entry of a key. Closing it calls the sign-in off. */
export function SignIn({ account, method, refresh, close }: Props): VNode {
  const [{ address, code, question }, setStep] = useState<wire.Step>({});
  const [typed, setTyped] = useState("");
  const [round, setRound] = useState(0);
  const field = useRef<HTMLInputElement>(null);
  const isKey = method === "api_key";

  const { error } = useLoad(
    async (abort) => {
      const hear = (step: wire.Step): void => setStep((last) => ({ ...last, ...step }));
      await stream("models.login", { provider: account.id, method }, hear, abort).finally(() => setStep({}));
      await refresh();
      toast(isKey ? t("Saved") : t("Signed in"));
      close();
    },
    [round],
  );
  useEffect(() => {
    if (isKey) field.current?.focus();
  }, [question?.id]);

  const answer = (): void => {
    if (!question) return;
    setStep({ address, code });
    setTyped("");
    attempt(call("models.answer", { id: question.id, text: typed }));
  };
  const leave = async (): Promise<void> => {
    if (typed === "" || (await mayDiscard())) close();
  };
  const failed = error !== undefined && !question && !address;
  return (
    <Dialog
      title={isKey ? t("API key for {name}", { name: account.name }) : t("Sign in to {name}", { name: account.name })}
      onClose={() => void leave()}
      footer={
        <>
          <Button onClick={close}>{t("Cancel")}</Button>
          {failed && <Button onClick={() => setRound(round + 1)}>{t("Try again")}</Button>}
          {question && (
            <Button kind={isKey ? "primary" : "plain"} onClick={answer}>
              {isKey ? t("Save") : t("Continue")}
            </Button>
          )}
        </>
      }
    >
      <div class="settings-section">
        {failed && <Notice tone="danger">{messageOf(error)}</Notice>}
        {code && (
          <div>
            <p>{t("Enter this code on the sign-in page:")}</p>
            <div class="settings-inline">
              <code class="settings-code">{code}</code>
              <CopyButton text={code} />
            </div>
          </div>
        )}
        {address && (
          <div class="settings-inline">
            <Button kind="primary" icon={ExternalLink} onClick={() => openExternal(address)}>
              {t("Open the sign-in page")}
            </Button>
            <CopyButton text={address} label={t("Copy the address")} />
            <span class="settings-help ellipsis">{URL.parse(address)?.host}</span>
          </div>
        )}
        {question && (
          <label class="settings-field">
            <span>{question.secret ? t("API key") : fromGo(question.text)}</span>
            <input
              ref={field}
              class="input"
              {...masking(question.secret)}
              autocomplete="off"
              spellcheck={false}
              value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)}
              onKeyDown={(event) => event.key === "Enter" && answer()}
            />
          </label>
        )}
        {question?.secret && (
          <p class="settings-help">{t("A key, $NAME for a variable, or !command for its output.")}</p>
        )}
        {question?.secret && account.takesNoKey && (
          <p class="settings-help">{t("Leave it empty to use the sign-in of the cloud's own tools.")}</p>
        )}
        {question?.secret && account.signedIn && <Notice tone="warning">{t("The key replaces your sign-in.")}</Notice>}
        {!failed && !question && (
          <p class="settings-inline muted">
            <Spinner />
            {t("Waiting for the provider")}
          </p>
        )}
      </div>
    </Dialog>
  );
}
