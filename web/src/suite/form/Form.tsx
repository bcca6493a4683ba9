import {
  Check,
  ClipboardList,
  KeyRound,
  MessageCircleQuestion,
  Plug,
  ShieldAlert,
  Undo2,
  X,
  type LucideIcon,
} from "lucide-preact";
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../../chat/store";
import { fromGo, t } from "../../i18n";
import { duration } from "../../i18n/format";
import { Badge, Button, IconButton } from "../../kit/controls";
import { useNow } from "../../kit/hooks";
import { useKept } from "../../kit/kept";
import { attempt } from "../../kit/toasts";
import type { protocol } from "../../wire/types.gen";
import { focusQuestion, isField, noteAnswer, useAttention } from "./attention";
import { answerOf, emptyEntry, isComplete, isSecret, type Entry } from "./draft";
import { Question, Review } from "./Question";
import "./form.css";

interface Draft {
  formId: string;
  shownAt: number;
  /** The place of the question on show. One past the last is the review. */
  at: number;
  entries: Entry[];
}

const icons: Record<string, LucideIcon> = { permission: ShieldAlert, sudo: KeyRound, mcp: Plug, rewind: Undo2 };

export function Form({ form }: { form: protocol.FormOpened }): VNode {
  const chat = useChat();
  const { questions } = form;
  const card = useRef<HTMLElement>(null);
  const titleId = useId();
  const { armed, giveBack } = useAttention(card);
  const [kept, keep] = useKept<Draft | null>(`form:${chat.id}`, null);
  const [draft, setDraft] = useState<Draft>(() =>
    kept?.formId === form.id
      ? kept
      : { formId: form.id, shownAt: Date.now(), at: 0, entries: questions.map(emptyEntry) },
  );
  const { at, entries } = draft;
  useLayoutEffect(() => {
    keep({ ...draft, entries: entries.map((entry, i) => (isSecret(questions[i]) ? { ...entry, text: "" } : entry)) });
  }, [draft]);

  const shownBefore = useRef(at);
  useLayoutEffect(() => {
    if (shownBefore.current !== at) focusQuestion(card.current);
    shownBefore.current = at;
  }, [at]);

  const lastStep = questions.length - (form.review ? 0 : 1);
  const turnTo = (step: number): void => setDraft({ ...draft, at: Math.max(0, Math.min(step, lastStep)) });
  const send = (answers: protocol.Answers): void => {
    noteAnswer();
    keep(null);
    attempt(chat.answer(form.id, answers));
  };
  const advance = (entries: Entry[]): void => {
    const pairs = questions.map((question, i) => [question, entries[i] ?? emptyEntry(question)] as const);
    const open = pairs.findIndex((pair) => !isComplete(...pair));
    if (at < lastStep || open >= 0) setDraft({ ...draft, entries, at: at < lastStep ? at + 1 : open });
    else send({ answers: pairs.map((pair) => answerOf(...pair)) });
  };

  const press = (event: KeyboardEvent): void => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const buttons = [...(card.current?.querySelectorAll<HTMLElement>(".option-pick") ?? [])];
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const live = armed && !event.repeat;
    if (key === "Escape") {
      if (live) send({ cancelled: true });
    } else if (step && buttons.length > 0) {
      const from = buttons.findIndex((button) => button.parentElement?.contains(target as Node));
      buttons.at(from < 0 ? Math.min(step, 0) : (from + step) % buttons.length)?.focus();
    } else if (isField(target)) return;
    else if (key === "ArrowRight" || key === "ArrowLeft") turnTo(at + (key === "ArrowRight" ? 1 : -1));
    else if (/^[1-9]$/.test(key) && buttons.length > 0) {
      if (live) buttons[Number(key) - 1]?.click();
    } else if (key === "Enter" && target === card.current) {
      if (live) card.current?.querySelector<HTMLElement>(".form-go")?.click();
    } else {
      if (key.length === 1 && key !== " " && target === card.current) giveBack(); // where the letter then lands
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };

  const question = questions[at];
  const entry = entries[at];
  // The model's own words are not ours to translate.
  const say = (text: string): string =>
    form.asker.plugin === "ask"
      ? text
      : text
          .split("\n\n")
          .map((paragraph) => fromGo(paragraph, form.messages))
          .join("\n\n");
  const Icon = form.title === "Plan mode" ? ClipboardList : (icons[form.asker.plugin] ?? MessageCircleQuestion);
  const picksAlone = questions.length === 1 && (question?.kind === "select" || question?.kind === "confirm");
  return (
    <section
      ref={card}
      class="form-card glass"
      aria-labelledby={titleId}
      tabIndex={-1}
      data-armed={armed}
      onKeyDown={press}
    >
      <header>
        <Icon />
        <h2 id={titleId} class="ellipsis" aria-live="polite">
          {fromGo(form.title ?? form.asker.plugin, form.messages)}
        </h2>
        {form.asker.agent && <span class="muted ellipsis">{t("from {agent}", { agent: form.asker.agent })}</span>}
        {form.timeoutMs && <Countdown until={draft.shownAt + form.timeoutMs} />}
        <IconButton icon={X} label={t("Dismiss")} onClick={() => send({ cancelled: true })} />
      </header>
      {lastStep > 0 && (
        <nav class="form-steps" aria-label={t("Questions")}>
          {questions.map(({ label }, i) => (
            <button type="button" aria-current={i === at && "step"} onClick={() => turnTo(i)}>
              {entries[i]?.picked.length || entries[i]?.text ? <Check /> : null}
              <span class="ellipsis">{label ?? i + 1}</span>
            </button>
          ))}
          {form.review && (
            <button type="button" aria-current={!question && "step"} onClick={() => turnTo(lastStep)}>
              {t("Review")}
            </button>
          )}
        </nav>
      )}
      {question && entry ? (
        <Question
          key={at}
          question={question}
          entry={entry}
          say={say}
          change={(changed) => setDraft({ ...draft, entries: entries.with(at, changed) })}
          finish={(finished) => advance(entries.with(at, finished))}
          armed={armed}
        />
      ) : (
        <Review questions={questions} entries={entries} say={say} turnTo={turnTo} />
      )}
      {!picksAlone && (
        <footer>
          {at > 0 && <Button onClick={() => turnTo(at - 1)}>{t("Back")}</Button>}
          <Button
            kind="primary"
            class="form-go"
            disabled={question && entry && !isComplete(question, entry)}
            onClick={({ detail }) => detail < 2 && advance(entries)}
          >
            {at < lastStep ? t("Next") : t("Submit")}
          </Button>
        </footer>
      )}
    </section>
  );
}

function Countdown({ until }: { until: number }): VNode {
  const left = until - useNow(1000);
  return (
    <span role="timer">
      <Badge tone={left < 10_000 ? "warning" : "neutral"}>{t("{time} left", { time: duration(left) })}</Badge>
    </span>
  );
}
