import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { Notice } from "../../kit/controls";
import { call } from "../../wire/client";
import type { settingsEdit, settingsLibrary as wire } from "../../wire/types.gen";
import { hasEdits, pageForm } from "../form/drafts";
import { Field, Segments } from "../form/fields";
import { Prose } from "../form/inputs";
import { SaveBar } from "../form/SaveBar";
import { scopeName } from "../List";
import { Loaded, Page, Path, Problems, Untrusted } from "../Page";

const scope = signal<settingsEdit.Scope>("user");
const use = signal<"append" | "override">("append");

export function SystemPrompt(): VNode {
  return (
    <Loaded load={() => call("systemPrompt.list", {})}>
      {(prompts, refresh) => <Editor prompts={prompts} refresh={refresh} />}
    </Loaded>
  );
}

function Editor({ prompts, refresh }: { prompts: wire.Prompts; refresh: () => Promise<unknown> }): VNode | null {
  const replaces = use.value === "override";
  const fileOf = (scope: string): wire.PromptFile | undefined =>
    prompts.files.find((file) => file.scope === scope && file.replaces === replaces);
  const file = fileOf(scope.value);
  if (!file) return null;
  const form = pageForm(`prompt/${scope.value}/${use.value}`, { text: file.text });
  const save = (overwrite: boolean): Promise<unknown> =>
    call("systemPrompt.save", { path: file.path, was: form.start.text, text: form.value.text, overwrite });
  const marked = (name: string, key: string): string => (hasEdits(`prompt/${key}`) ? `${name} •` : name);
  return (
    <Page
      title={t("System Prompt")}
      intro={t("What the model is told before every conversation.")}
      bar={<SaveBar key={file.path} form={form} save={save} refresh={refresh} />}
    >
      <div class="settings-heading">
        <Segments
          label={t("System Prompt")}
          value={use.value}
          choose={(chosen) => (use.value = chosen)}
          choices={[
            ["append", marked(t("Append"), `${scope.value}/append`)],
            ["override", marked(t("Override"), `${scope.value}/override`)],
          ]}
        />
        <Segments
          label={t("Scope")}
          value={scope.value}
          choose={(chosen) => (scope.value = chosen)}
          choices={(["user", "project"] as const).map((one) => [one, marked(scopeName(one), one)])}
        />
      </div>
      {file.scope === "project" && !prompts.trusted && <Untrusted />}
      {file.scope === "user" && prompts.trusted && fileOf("project")?.text && (
        <Notice>{t("In this project, the project's file counts in place of yours.")}</Notice>
      )}
      {file.problem ? (
        <Problems of={[file.problem]} />
      ) : (
        <Field
          label={replaces ? t("Text that replaces the built-in prompt") : t("Text that follows the system prompt")}
          help={t("Saving it empty removes the file.")}
        >
          <Prose key={file.path} of={form.cell("text")} rows={16} code />
        </Field>
      )}
      <Path of={file.path} />
    </Page>
  );
}
