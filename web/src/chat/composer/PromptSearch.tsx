import type { VNode } from "preact";
import { t } from "../../i18n";
import { Choices } from "../../kit/Choices";

interface Props {
  /** Oldest first. */
  history: string[];
  choose: (prompt: string) => void;
  /** `back` says that the focus has not gone elsewhere. */
  close: (back: boolean) => void;
}

/** With Shift or Cmd it stays the browser's key, as F5 does. */
export const isSearchKey = ({ key, ctrlKey, shiftKey, altKey, metaKey }: KeyboardEvent): boolean =>
  key.toLowerCase() === "r" && ctrlKey && !shiftKey && !altKey && !metaKey;

/** Finds an earlier prompt, the newest first. */
export function PromptSearch({ history, choose, close }: Props): VNode {
  const choices = [...new Set(history.toReversed())].map((label) => ({ label, choose: () => choose(label) }));
  return (
    <div
      class="completions glass"
      onFocusOut={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget as Node) || close(false)}
      onKeyDown={(event) => {
        if (event.key !== "Escape" && !isSearchKey(event)) return;
        event.preventDefault();
        event.stopPropagation();
        if (event.key === "Escape") close(true);
      }}
    >
      <Choices
        label={t("Search earlier prompts")}
        choices={choices}
        close={() => close(true)}
        isNextKey={isSearchKey}
        searchFirst
      />
    </div>
  );
}
