import { ExternalLink } from "lucide-preact";
import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { fromGo, t } from "../../i18n";
import { Button, CopyButton } from "../../kit/controls";
import { Markdown } from "../../markdown/Markdown";
import { openExternal } from "../../wire/client";
import type { protocol } from "../../wire/types.gen";
import { Spelled } from "../Spelled";
import { isComplete, linkOf, optionsOf, type Entry, type QuestionProps } from "./draft";
import { OptionRows } from "./OptionRows";

export function Question(props: QuestionProps): VNode {
  const { question, say } = props;
  const titleId = useId();
  const written = question.kind === "input" || question.kind === "editor" || question.kind === "secret";
  const code = question.code?.map(({ text }) => text).join("") ?? "";
  const link = linkOf(question);
  return (
    <>
      <div
        class="form-subject"
        role="group"
        aria-labelledby={titleId}
        tabIndex={code || question.detail ? 0 : undefined}
      >
        <p id={titleId} class="form-title">
          {code ? <Spelled text={say(question.title)} /> : say(question.title)}
        </p>
        {code && (
          <pre class="form-code">
            {question.code?.map(({ text, marked, added, removed }) => {
              const Tag = marked ? "mark" : added ? "ins" : removed ? "del" : "span";
              return (
                <Tag>
                  <Spelled text={text} />
                </Tag>
              );
            })}
          </pre>
        )}
        {link && (
          <div class="form-link">
            <Button icon={ExternalLink} onClick={() => openExternal(link)}>
              {t("Open the link")}
            </Button>
            <CopyButton text={link} label={t("Copy the link")} />
          </div>
        )}
        {question.detail && <Markdown text={say(question.detail)} />}
      </div>
      {written ? <Field {...props} titleId={titleId} /> : <OptionRows {...props} titleId={titleId} />}
    </>
  );
}

// A one-time code is what browsers neither fill from their store nor offer to save. The rest says so to extensions.
const unremembered = {
  type: "password",
  autocomplete: "one-time-code",
  "data-1p-ignore": true,
  "data-lpignore": true,
  "data-bwignore": true,
} as const;

function Field({ question, entry, change, finish, armed, titleId }: QuestionProps & { titleId: string }): VNode {
  const shared = {
    class: "input form-field",
    "aria-labelledby": titleId,
    "data-answer": true,
    spellcheck: false,
    value: entry.text,
    onInput: ({ target }: Event) => change({ ...entry, text: (target as HTMLInputElement).value }),
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key !== "Enter" || (question.kind === "editor" && !event.ctrlKey && !event.metaKey)) return;
      event.preventDefault();
      if (!event.repeat && (armed || entry.text) && isComplete(question, entry)) finish(entry);
    },
  };
  if (question.kind === "editor") return <textarea {...shared} rows={6} />;
  if (question.kind === "secret") return <input {...shared} {...unremembered} />;
  return <input {...shared} autocomplete="off" placeholder={question.initial} />;
}

interface ReviewProps {
  questions: protocol.Question[];
  entries: Entry[];
  say: QuestionProps["say"];
  turnTo: (step: number) => void;
}

export function Review({ questions, entries, say, turnTo }: ReviewProps): VNode {
  const summary = (question: protocol.Question, { picked, written, text }: Entry): string => {
    if (question.kind === "secret") return text && "••••••••";
    const chosen = optionsOf(question).flatMap(({ label, blank }, index) => {
      const words = [blank ? fromGo(label) : say(label), written[index]?.trim()];
      return picked.includes(index) ? [words.filter(Boolean).join(": ")] : [];
    });
    return text || chosen.join("; ");
  };
  return (
    <div class="form-subject form-review">
      {questions.map((question, index) => (
        <button type="button" onClick={() => turnTo(index)}>
          <span class="muted">{say(question.title)}</span>
          <span>{(entries[index] && summary(question, entries[index])) || <em>{t("No answer")}</em>}</span>
        </button>
      ))}
    </div>
  );
}
