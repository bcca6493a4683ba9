import type { VNode } from "preact";
import { t } from "../i18n";
import { CopyButton } from "../kit/controls";
import { Code } from "./Code";

export function Fence({ text, language }: { text: string; language: string }): VNode {
  return (
    <div class="fence">
      <div class="fence-head">
        <span class="ellipsis">{language}</span>
        <CopyButton text={text} label={t("Copy code")} />
      </div>
      <Code text={text} language={language} />
    </div>
  );
}
