import type { VNode } from "preact";
import { t } from "../i18n";
import { duration, sentence } from "../i18n/format";
import icon from "../icon.svg";
import { Button, Notice, Spinner } from "../kit/controls";
import { useNow } from "../kit/hooks";
import { useKept } from "../kit/kept";
import { attempt } from "../kit/toasts";
import { delaysReload } from "../suite/slots";
import { call, go } from "../wire/client";
import type { chats } from "../wire/types.gen";
import { useChat } from "./store";

export function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** Fills a session that has no message yet. */
export function Welcome(): VNode | null {
  const { state, workspace, running, shells } = useChat().status.value;
  if (state.messageCount > 0 || running || shells > 0) return null;
  const hints = [
    ["@", t("Mention a file")],
    ["/", t("Run a command")],
    ["!", t("Use the shell")],
  ];
  return (
    <div class="welcome">
      <img src={icon} alt="" />
      <h2>{t("What shall we do in {project}?", { project: baseName(workspace.cwd) })}</h2>
      <ul>
        {hints.map(([key, text]) => (
          <li>
            <kbd>{key}</kbd> {text}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Says at the transcript's end what the agent is doing. */
export function Activity(): VNode | null {
  const status = useChat().status.value;
  return status.running || status.compacting ? <Clock status={status} /> : null;
}

function Clock({ status: { compacting, form, since, retry, retryAt = 0 } }: { status: chats.Status }): VNode {
  const now = useNow(1000);
  const doing = form ? t("Waiting for you") : compacting ? t("Compacting") : t("Working");
  return (
    <div class="row activity">
      {retry && compacting && <Notice tone="warning">{sentence(retry.errorMessage)}</Notice>}
      <p class="row-aside" aria-live="off">
        <Spinner />
        {retry
          ? t("Retry {n} of {most} in {time}", {
              n: retry.attempt,
              most: retry.maxAttempts,
              time: duration(retryAt - now),
            })
          : `${doing} · ${duration(now - since)}`}
      </p>
    </div>
  );
}

/** What the person must settle before the agent has all that it could have. */
export function Needs(): VNode {
  const chat = useChat();
  const { state, workspace, outdated, running } = chat.status.value;
  const [postponed, setPostponed] = useKept(`${chat.id}/trust`, false);
  const decide = (trusted: boolean, remember: boolean) => () =>
    attempt(call("chats.trust", { chat: chat.id, trusted, remember }));
  const decisions = (
    <>
      <Button kind="quiet" onClick={() => setPostponed(true)}>
        {t("Not now")}
      </Button>
      <Button onClick={decide(false, true)}>{t("Do not trust")}</Button>
      <Button onClick={decide(true, false)}>{t("Trust in this session")}</Button>
      <Button kind="primary" onClick={decide(true, true)}>
        {t("Trust")}
      </Button>
    </>
  );
  const setUp = (
    <Button kind="primary" onClick={() => go("/settings/models")}>
      {t("Set up a model")}
    </Button>
  );
  return (
    <>
      {!state.model && (
        <Notice tone="accent" actions={setUp}>
          {t("Sign in to a provider, or add a key or a local model, to begin.")}
        </Notice>
      )}
      {workspace.needsTrust && !postponed && (
        <Notice tone="warning" actions={decisions}>
          {t(
            "This project has settings, skills, prompts or MCP servers of its own. They can run commands as you, so they are loaded only if you trust it.",
          )}
        </Notice>
      )}
      {outdated && (running || state.subagentCount !== undefined || delaysReload(chat.status.value)) && (
        <Notice>{t("Changed settings take effect here once the agent, its subagents and its jobs are done.")}</Notice>
      )}
    </>
  );
}
