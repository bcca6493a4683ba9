import { Plus, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { Button, IconButton, Notice } from "../../kit/controls";
import { call } from "../../wire/client";
import { apis, type settingsEdit } from "../../wire/types.gen";
import { at, elementsOf, listOf, objectOf, textOf } from "../form/cells";
import type { Form } from "../form/drafts";
import { Card, Field, Fields, Fold, Row, Section } from "../form/fields";
import { Json, Prose, Secret, Select, Text, Toggle } from "../form/inputs";
import { discard, SaveBar } from "../form/SaveBar";
import { Page } from "../Page";
import { Compat } from "./Compat";
import { Headers, ModelFields } from "./ModelFields";
import { Offered } from "./Offered";

export interface ProviderDraft extends settingsEdit.Entry {
  was?: settingsEdit.Entry;
}

interface Props {
  form: Form<ProviderDraft>;
  /** Whether auth.json has a credential for it. */
  stored: boolean;
  refresh: () => Promise<unknown>;
  reopen: () => Promise<unknown>;
}

export function ProviderEditor({ form, stored, refresh, reopen }: Props): VNode {
  const { was, name, value = {} } = form.value;
  const provider = form.cell("value");
  const list = at(provider, "models");
  const models = elementsOf(list);
  const save = (overwrite: boolean): Promise<unknown> => {
    // A model in which nothing was typed is not meant, as when a built-in provider only gets another address.
    const meant = listOf(list.value).filter((model) => Object.keys(objectOf(model)).length > 0);
    const entry = { name: name.trim(), value: { ...objectOf(value), models: meant.length > 0 ? meant : undefined } };
    return call("models.save", { was, entry, overwrite });
  };
  return (
    <Page
      title={was?.name ?? t("New provider")}
      back={() => void discard(form)}
      bar={<SaveBar form={form} save={save} refresh={refresh} reopen={reopen} />}
    >
      <Fields>
        <Field label={t("Provider ID")} help={t("The ID of a built-in provider changes that provider.")}>
          <Prose of={form.cell("name")} placeholder="ollama" />
        </Field>
        <Field label={t("Display name")}>
          <Text of={at(provider, "name")} />
        </Field>
        <Field label={t("Base URL")}>
          <Text of={at(provider, "baseUrl")} placeholder="http://localhost:11434/v1" />
        </Field>
        <Field label={t("API protocol")}>
          <Select of={at(provider, "api")} choices={apis} placeholder={t("Default")} />
        </Field>
        <Field whole label={t("API key")} help={t("A key, $NAME for a variable, or !command for its output.")}>
          <Secret
            of={at(provider, "apiKey")}
            placeholder={stored ? t("Stored. Type to replace it") : t("Any text, for a server that needs no key")}
          />
        </Field>
      </Fields>
      {stored && (
        <Notice>{t("A key or sign-in from auth.json is in use. A key that you type here replaces it.")}</Notice>
      )}
      <Card>
        <Row label={t("Authorization header")} help={t("Also send the key as Authorization: Bearer.")}>
          <Toggle of={at(provider, "authHeader")} fallback={false} />
        </Row>
        <Headers of={at(provider, "headers")} />
        <Compat of={at(provider, "compat")} />
        <Fold title={t("Advanced")} holds={[at(provider, "modelOverrides").value, at(provider, "signIn").value]}>
          <Field label={t("Changes to built-in models")}>
            <Json of={at(provider, "modelOverrides")} placeholder='{ "model-id": { "contextWindow": 200000 } }' />
          </Field>
          <Field label={t("OAuth client")} help={t("Pi ignores it.")}>
            <Json
              of={at(provider, "signIn")}
              placeholder='{ "clientId": "…", "authorizationUrl": "…", "tokenUrl": "…" }'
            />
          </Field>
        </Fold>
      </Card>
      <Section
        title={t("Models")}
        action={
          <Button icon={Plus} onClick={() => list.set([...listOf(list.value), {}])}>
            {t("Add a model")}
          </Button>
        }
      >
        <Offered id={was?.name} provider={provider} />
        {models.length > 0 && (
          <Card>
            {models.map((model, index) => {
              const id = textOf(at(model, "id").value);
              const title = id || t("New model");
              return (
                <Fold
                  key={`${index}/${models.length}`}
                  title={title}
                  note={textOf(at(model, "name").value)}
                  open={id === ""}
                  holds={model.value}
                  action={
                    <IconButton icon={Trash2} label={t("Remove {name}", { name: title })} onClick={model.remove} />
                  }
                >
                  <ModelFields of={model} />
                </Fold>
              );
            })}
          </Card>
        )}
      </Section>
    </Page>
  );
}
