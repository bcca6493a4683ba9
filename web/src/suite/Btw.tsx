import { MessageCircleMore, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useChat } from "../chat/store";
import { t } from "../i18n";
import { sentence } from "../i18n/format";
import { CopyButton, IconButton, Notice, Spinner } from "../kit/controls";
import { attempt } from "../kit/toasts";
import { Markdown } from "../markdown/Markdown";
import { Widget } from "./Widget";

export function Btw(): VNode | null {
  const chat = useChat();
  const { question, answer, error } = chat.plugin("btw").value ?? {};
  const [folded, setFolded] = useState<string>();
  if (!question) return null;
  const open = folded !== question; // so a new question unfolds it
  return (
    <Widget
      icon={MessageCircleMore}
      title={t("By the way")}
      summary={<span title={question}>{question}</span>}
      folding={{ open, toggle: () => setFolded(open ? question : undefined) }}
      actions={
        <>
          {answer && <CopyButton text={answer} />}
          <IconButton icon={X} label={t("Close")} onClick={() => attempt(chat.act("btw.close", null))} />
        </>
      }
    >
      <div class="btw" aria-live="polite">
        {answer ? <Markdown text={answer} /> : error ? <Notice tone="danger">{sentence(error)}</Notice> : <Spinner />}
      </div>
    </Widget>
  );
}
