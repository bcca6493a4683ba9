import type { VNode } from "preact";
import { fromGo, t } from "../../i18n";
import { useLoad } from "../../kit/hooks";
import { call } from "../../wire/client";
import { pageForm } from "../form/drafts";
import { Field, Fields } from "../form/fields";
import { Prose, Select, Text } from "../form/inputs";
import { SaveBar } from "../form/SaveBar";
import { Loaded, Page, Path, Problems } from "../Page";

const keys = ["commitModel", "commitLanguage", "commitMessagePrompt"] as const;

export function Commit(): VNode {
  const models = useLoad((abort) => call("models.names", {}, abort), []).value;
  return (
    <Loaded load={() => call("preferences.about", {})}>
      {(about, refresh) => {
        const form = pageForm("commit/form", about.values);
        const save = async (overwrite: boolean): Promise<void> => {
          for (const key of keys.filter((key) => form.value[key] !== form.start[key])) {
            await call("preferences.save", {
              key,
              value: form.value[key] || undefined,
              was: overwrite ? undefined : form.start[key],
            });
          }
        };
        return (
          <Page
            title={t("Commit Message")}
            intro={t("How a message is written for your staged changes.")}
            bar={<SaveBar form={form} save={save} refresh={refresh} />}
          >
            <Problems of={about.problems} />
            <Fields>
              <Field label={t("Model")} help={t("As provider/model.")}>
                <Text
                  of={form.cell("commitModel")}
                  parse={(typed) => typed.trim()}
                  placeholder={t("The default model")}
                  suggestions={models}
                />
              </Field>
              <Field label={t("Language")}>
                <Select
                  of={form.cell("commitLanguage")}
                  choices={about.commitLanguages}
                  name={(language: string) => fromGo(language)}
                />
              </Field>
              <Field
                whole
                label={t("Custom prompt")}
                help={t("It replaces the built-in prompt. The language is still added.")}
              >
                <Prose of={form.cell("commitMessagePrompt")} rows={10} code />
              </Field>
            </Fields>
            <Path of={about.path} />
          </Page>
        );
      }}
    </Loaded>
  );
}
