import { Brain, FoldVertical, GitBranch, GitFork, Pencil, Puzzle, RefreshCw, Square, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { fromGo, language, t } from "../../i18n";
import { compact, moment, sentence } from "../../i18n/format";
import { Button, CopyButton, IconButton, Notice } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { Markdown } from "../../markdown/Markdown";
import { suiteCard } from "../../suite/cards";
import { call } from "../../wire/client";
import type { chats, transcript } from "../../wire/types.gen";
import { fork, once, retry, revert } from "../actions";
import { Chips } from "../composer/chips";
import { Rewrite } from "../Rewrite";
import { useChat } from "../store";
import { CardView, type Card } from "./CardView";
import { RowImages } from "./Images";
import { shellCard, toolCard } from "./toolCards";
import "./rows.css";

interface RowProps {
  row: transcript.Row;
  /** Its place in the chat. A row from elsewhere, such as a subagent's, has no images and no actions. */
  at?: chats.RowRef;
  last?: boolean;
}

export function RowView({ row, at, last }: RowProps): VNode {
  return (
    <div class={`row row-${row.kind}`}>
      {row.kind === "prompt" && row.images && at && <RowImages at={at} />}
      <Body row={row} at={at} last={last} />
      {row.kind !== "prompt" && row.images && at && <RowImages at={at} />}
    </div>
  );
}

function Body({ row, at, last }: RowProps): VNode {
  const chat = useChat();
  switch (row.kind) {
    case "prompt":
      return <Prompt row={row} at={at} />;
    case "text":
      return (
        <>
          <Markdown text={row.text} growing={row.live} />
          {row.final && at && (
            <div class={`row-actions ${last ? "shown" : ""}`}>
              <CopyButton text={row.text} label={t("Copy the answer")} />
              <IconButton
                icon={RefreshCw}
                label={t("Retry")}
                disabled={chat.busy.value}
                onClick={once(chat, () => retry(chat, at))}
              />
              {row.at && (
                <span class="row-origin ellipsis">
                  {row.model} · <time title={new Date(row.at).toLocaleString(language.value)}>{moment(row.at)}</time>
                </span>
              )}
            </div>
          )}
        </>
      );
    case "note":
      return row.severity === "info" ? (
        <p class="row-aside">{sentence(row.text)}</p>
      ) : (
        <Notice tone={row.severity === "error" ? "danger" : "warning"}>{sentence(row.text)}</Notice>
      );
    case "failure":
      return (
        <Notice tone="danger" actions={last && at && <WaysOn at={at} />}>
          {sentence(row.text)}
        </Notice>
      );
    case "retried":
      return (
        <p class="row-aside row-retry">
          <RefreshCw />
          <span>{t("The request failed, and is sent again: {error}", { error: fromGo(row.text) })}</span>
        </p>
      );
    case "stopped":
    case "interrupted":
      return (
        <p class="row-aside">
          <Square /> {row.kind === "stopped" ? t("Stopped") : t("The reply was interrupted")}{" "}
          {last && at && <WaysOn at={at} />}
        </p>
      );
    case "branched":
      return (
        <p class="row-aside">
          <GitBranch /> {t("Another version of the conversation continues from here")}
          <Button
            kind="quiet"
            disabled={chat.busy.value}
            onClick={() => attempt(call("chats.navigate", { chat: chat.id, entryId: row.id ?? "" }))}
          >
            {t("Return to it")}
          </Button>
        </p>
      );
    default:
      return <CardView row={row} card={suiteCard(row) ?? cardOf(row)} />;
  }
}

function cardOf(row: transcript.Row): Card {
  const body = (): VNode => <Markdown text={row.text} growing={row.live} />;
  switch (row.kind) {
    case "thinking": {
      const title = row.live ? t("Thinking") : t("Thought");
      return { icon: Brain, title, note: row.live && lastLine(row.text), body };
    }
    case "compaction":
      return {
        icon: FoldVertical,
        title: t("Compacted from {tokens} tokens", { tokens: compact(row.tokens ?? 0) }),
        body,
      };
    case "branchSummary":
      return { icon: GitBranch, title: t("Summary of another version of the conversation"), body };
    case "custom":
      return { icon: Puzzle, title: t("Message from a plugin"), note: row.text.slice(0, 200), body };
    case "shell":
      return shellCard(row);
    default:
      return toolCard(row);
  }
}

function lastLine(text: string): string {
  return text.slice(-400).trim().split("\n").at(-1) ?? "";
}

function WaysOn({ at }: { at: chats.RowRef }): VNode {
  const chat = useChat();
  return (
    <>
      <Button kind="quiet" onClick={once(chat, () => chat.prompt(t("Continue")))}>
        {t("Continue")}
      </Button>
      <Button kind="quiet" icon={RefreshCw} onClick={once(chat, () => retry(chat, at))}>
        {t("Retry")}
      </Button>
    </>
  );
}

/** The start of a long prompt: 12 lines, or 1,200 characters. */
function opening(text: string): string {
  return text.slice(0, 1200).split("\n", 12).join("\n");
}

function Prompt({ row: { text, images }, at }: Omit<RowProps, "last">): VNode {
  const chat = useChat();
  const [whole, setWhole] = useState(false);
  const [editing, setEditing] = useState(false);
  const long = opening(text) !== text;
  if (editing && at) {
    const resend = async (edited: string): Promise<boolean> => {
      await call("chats.checkCommand", { chat: chat.id, text: edited, own: [] });
      return retry(chat, at, edited);
    };
    return (
      <Rewrite
        text={text}
        mayBeEmpty={Boolean(images)}
        action={t("Send again")}
        disabled={chat.busy.value}
        save={resend}
        onClose={() => setEditing(false)}
      />
    );
  }
  return (
    <>
      {text && (
        <div class="bubble">
          <span class="unseen">{t("You:")} </span>
          <Chips text={long && !whole ? `${opening(text)}…` : text} />
          {long && (
            <button type="button" class="bubble-more" aria-expanded={whole} onClick={() => setWhole(!whole)}>
              {whole ? t("Show less") : t("Show more")}
            </button>
          )}
        </div>
      )}
      {at && (
        <div class="row-actions">
          <CopyButton text={text} label={t("Copy the message")} />
          <IconButton
            icon={Pencil}
            label={t("Change the message")}
            disabled={chat.busy.value}
            onClick={() => setEditing(true)}
          />
          <IconButton icon={GitFork} label={t("Fork from here")} onClick={once(chat, () => fork(at))} />
          <IconButton
            icon={Undo2}
            label={t("Revert to here")}
            disabled={chat.busy.value}
            onClick={once(chat, () => revert(chat, at))}
          />
        </div>
      )}
    </>
  );
}
