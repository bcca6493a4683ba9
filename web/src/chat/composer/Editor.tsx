import type { VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../../i18n";
import { Options } from "../../kit/Choices";
import { useLoad } from "../../kit/hooks";
import { stepFor } from "../../kit/keys";
import { attempt } from "../../kit/toasts";
import { preferences } from "../../preferences";
import type { protocol } from "../../wire/types.gen";
import { useChat } from "../store";
import { attach } from "./attachments";
import { Chips, finishedChip } from "./chips";
import { commandOffer, continues, fileOffer, type Described } from "./offers";
import { isSearchKey, PromptSearch } from "./PromptSearch";

interface EditorProps {
  commands: Described[];
  placeholder: string;
  submit: (delivery: protocol.Delivery) => void;
}

/**
 * A textarea, so that input methods, undo and screen readers work as the platform has them.
 * A copy of its text lies behind it, which gives it its height and draws the chips.
 */
export function Editor({ commands, placeholder, submit }: EditorProps): VNode {
  const { draft } = useChat();
  const text = draft.text.value;
  const field = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  /** The text before the caret after the last typing, for as long as completions are wanted. */
  const [typed, setTyped] = useState<string>();
  const [active, setActive] = useState(0);
  const before = typed !== undefined && text.startsWith(typed) ? typed : "";
  const files = useLoad(async (abort) => ({ before, offer: await fileOffer(before, abort) }), [before]).value;
  const offer = before ? (commandOffer(before, commands) ?? files?.offer) : undefined;
  const items = offer?.items ?? [];
  const at = Math.min(active, items.length - 1);

  useLayoutEffect(() => field.current?.focus(), []);
  useEffect(() => draft.summons.subscribe((summons) => summons && field.current?.focus()), []);

  // Files that were found for less than has now been typed still stand for the whole word.
  const offeredFor = before.startsWith("/") && !/\s/.test(before) ? before : (files?.before ?? "");
  const start = offeredFor.length - (offer?.word.length ?? 0);
  // Enter does not turn a word into one that merely holds its letters, unless the person has moved to that.
  const [movedAt, setMovedAt] = useState<string>();
  const guess = movedAt !== before && !continues(before.slice(start), items[at]?.insert ?? "");
  const choose = (index: number): void => {
    setMovedAt(before);
    setActive(index);
  };

  const replace = (from: number, to: number, insert: string): void => {
    field.current?.setSelectionRange(from, to);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else keeps the undo history
    document.execCommand("insertText", false, insert);
  };
  const complete = (insert: string): void => replace(start, before.length, insert);

  const pressInList = (event: KeyboardEvent): boolean => {
    const item = items[at];
    if (!item) return false;
    const next = stepFor(event, guess && event.key === "ArrowDown" ? -1 : at, items.length);
    const whole = item.insert.trim() === offer?.word && before.startsWith("/");
    const completes = !whole && !guess;
    if (next !== undefined) {
      choose(next);
    } else if (event.key === "Escape") setTyped(undefined);
    else if ((event.key === "Tab" && !event.shiftKey) || (event.key === "Enter" && completes)) complete(item.insert);
    else return false;
    return true;
  };

  // The history is for an empty draft, so browsing it loses nothing.
  const recalled = useRef(-1);
  const recall = (by: number): boolean => {
    const { history } = draft;
    const browsing = text !== "" && history[recalled.current] === text;
    const next = (browsing ? recalled.current : history.length) + by;
    if ((!browsing && text !== "") || next < 0 || next > history.length) return false;
    recalled.current = next;
    setTyped(undefined);
    draft.edit({ text: history[next] ?? "" });
    return true;
  };

  const [searching, setSearching] = useState(false);
  const endSearch = (back: boolean): void => {
    setSearching(false);
    if (back) field.current?.focus();
  };
  const reuse = (prompt: string): void => {
    replace(0, text.length, prompt);
    setTyped(undefined);
  };

  const press = (event: KeyboardEvent, { selectionStart, selectionEnd }: HTMLTextAreaElement): boolean => {
    if (isSearchKey(event) && draft.history.length > 0) {
      event.stopPropagation(); // VS Code has a use for the key too
      setSearching(true);
      return true;
    }
    const withControl = event.ctrlKey || event.metaKey;
    const plain = !withControl && !event.altKey && !event.shiftKey;
    switch (event.key) {
      case "Enter": {
        const sends = withControl || event.altKey || (plain && preferences.value?.chatSendShortcut !== "ctrlEnter");
        if (sends) submit(event.altKey ? "followUp" : "steer");
        return sends;
      }
      case "ArrowUp":
      case "ArrowDown":
        return plain && recall(event.key === "ArrowUp" ? -1 : 1);
      case "Backspace":
        if (plain && selectionStart === selectionEnd) {
          field.current?.setSelectionRange(selectionStart - finishedChip(text.slice(0, selectionStart)), selectionEnd);
        }
    }
    return false;
  };

  const paste = (event: ClipboardEvent): void => {
    // Office programs offer a picture of the text beside the text.
    const pasted = event.clipboardData;
    if (!pasted?.files.length || (pasted.types.includes("text/html") && pasted.getData("text/plain"))) return;
    event.preventDefault();
    attempt(attach(draft, [...pasted.files]));
  };

  return (
    <>
      {items.length > 0 && (
        <div class="completions glass">
          <Options
            id={listId}
            label={t("Completions")}
            choices={items.map((item) => ({ ...item, choose: () => complete(item.insert) }))}
            active={guess ? -1 : at}
            setActive={choose}
          />
        </div>
      )}
      {searching && <PromptSearch history={draft.history} choose={reuse} close={endSearch} />}
      <div class="editor">
        <div class="editor-layers">
          <div class="editor-copy" aria-hidden>
            <Chips text={text} known={(name) => commands.some((command) => command.name === name)} />
            {"\n"}
          </div>
          <textarea
            ref={field}
            rows={1}
            aria-label={t("Message")}
            aria-autocomplete="list"
            aria-controls={items.length > 0 ? listId : undefined}
            aria-activedescendant={items.length > 0 && !guess ? `${listId}-${at}` : undefined}
            placeholder={placeholder}
            value={text}
            onInput={({ currentTarget: { value, selectionStart } }) => {
              draft.edit({ text: value });
              setTyped(value.slice(0, selectionStart));
              setActive(0);
            }}
            onKeyDown={(event) => {
              if (pressInList(event) || press(event, event.currentTarget)) event.preventDefault();
              else if (/^(Arrow|Home|End)/.test(event.key)) setTyped(undefined);
            }}
            onPointerDown={() => setTyped(undefined)}
            onBlur={() => setTyped(undefined)}
            onPaste={paste}
          />
        </div>
      </div>
    </>
  );
}
