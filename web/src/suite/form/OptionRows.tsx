import { Check, PencilLine } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fromGo, t } from "../../i18n";
import { Badge, IconButton } from "../../kit/controls";
import { isComplete, lacks, optionsOf, type Entry, type QuestionProps } from "./draft";

/** A click picks an option and goes on, or ticks it where several may be chosen. */
export function OptionRows({
  question,
  entry,
  say,
  change,
  finish,
  titleId,
}: QuestionProps & { titleId: string }): VNode {
  const list = useRef<HTMLDivElement>(null);
  const [writing, setWriting] = useState<{ index: number }>();
  useLayoutEffect(() => writing && list.current?.children[writing.index]?.querySelector("input")?.focus(), [writing]);

  const several = question.kind === "multiselect";
  const having = (index: number, on: boolean): Entry => {
    const others = several ? entry.picked.filter((other) => other !== index) : [];
    return { ...entry, picked: on ? [...others, index] : others };
  };
  const pick = (index: number): void => {
    const on = !several || !entry.picked.includes(index);
    if (on && lacks(question, entry, index)) setWriting({ index });
    else (several ? change : finish)(having(index, on));
  };
  const write = (index: number, text: string): void => {
    const written = { ...entry, written: entry.written.with(index, text) };
    change({ ...written, picked: having(index, !lacks(question, written, index)).picked });
  };
  const enter = (event: KeyboardEvent, next: Entry): void => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (!event.repeat && isComplete(question, next)) finish(next);
  };

  return (
    <div ref={list} class="form-options" role="group" aria-labelledby={titleId}>
      {optionsOf(question).map(({ label, description, recommended, blank }, index) => {
        const picked = entry.picked.includes(index);
        const name = blank ? fromGo(label) : say(label);
        const text = entry.written[index] ?? null;
        return (
          <div class="form-option" data-picked={picked}>
            <button
              type="button"
              class="option-pick"
              role={several ? "checkbox" : undefined}
              aria-checked={several ? picked : undefined}
              aria-keyshortcuts={index < 9 ? String(index + 1) : undefined}
              // The second click of a double one would answer whatever has taken this place.
              onClick={({ detail }) => (several || detail < 2) && pick(index)}
              onKeyDown={(event) =>
                several ? enter(event, entry) : event.repeat && event.key === "Enter" && event.preventDefault()
              }
            >
              <kbd aria-hidden>{picked ? <Check /> : index < 9 ? index + 1 : ""}</kbd>
              <span>
                <span class="option-label">{name}</span>{" "}
                {recommended && <Badge tone="accent">{t("Recommended")}</Badge>}
                {description && <span class="option-description muted">{say(description)}</span>}
              </span>
            </button>
            {text !== null && (
              <input
                class="input"
                aria-label={blank ? name : t("Note on {option}", { option: name })}
                placeholder={blank ? fromGo(blank.placeholder ?? "") : t("A note")}
                autocomplete="off"
                spellcheck={false}
                value={text}
                onInput={({ currentTarget }) => write(index, currentTarget.value)}
                onKeyDown={(event) => enter(event, having(index, true))}
              />
            )}
            {text === null && question.notes && (
              <IconButton
                icon={PencilLine}
                label={t("Add a note to {option}", { option: name })}
                onClick={() => {
                  write(index, "");
                  setWriting({ index });
                }}
              />
            )}
          </div>
        );
      })}
    </div>
  );
}
