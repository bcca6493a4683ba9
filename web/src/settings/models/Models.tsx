import { signal } from "@preact/signals";
import { Plus, Server } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { plural, t } from "../../i18n";
import { Badge, Button } from "../../kit/controls";
import { call } from "../../wire/client";
import type { settingsEdit, settingsProviders as wire } from "../../wire/types.gen";
import { listOf, objectOf, textOf } from "../form/cells";
import { editorForm } from "../form/drafts";
import { Segments } from "../form/fields";
import { Delete, Entry, List } from "../List";
import { Loaded, Page, Path, Problems, type Refresh } from "../Page";
import { Keys, SignIns } from "./Accounts";
import { ProviderEditor, type ProviderDraft } from "./ProviderEditor";
import { Ready, Welcome, type Part } from "./Welcome";

const chosen = signal<Part>();

export function Models(): VNode {
  return (
    <Loaded load={() => call("models.list", {})}>{(list, refresh) => <Parts list={list} refresh={refresh} />}</Loaded>
  );
}

function Parts({ list, refresh }: { list: wire.List; refresh: Refresh<wire.List> }): VNode {
  const { form, open } = editorForm<ProviderDraft>("models/provider");
  const [welcomed] = useState(list.available === 0);
  const edit = (was?: settingsEdit.Entry): void => open(was && { was, ...was });
  const add = (): void => {
    chosen.value = "providers";
    open({ name: "", value: { api: "openai-completions", models: [{}] } });
  };
  if (form) {
    const reopen = async (): Promise<void> =>
      edit((await refresh()).entries.find(({ name }) => name === form.start.name));
    const id = form.value.was?.name ?? form.value.name.trim();
    const stored = list.accounts.some((account) => account.id === id && account.stored && account.source);
    return <ProviderEditor form={form} stored={stored} refresh={refresh} reopen={reopen} />;
  }

  // Most people who have no model yet have a key to paste.
  chosen.value ??= list.available === 0 && list.entries.length === 0 ? "keys" : "providers";
  const part = chosen.value;
  return (
    <Page
      title={t("Models")}
      intro={
        list.available > 0
          ? plural(list.available, "{n} model is ready to use.", "{n} models are ready to use.")
          : undefined
      }
      action={
        <Button icon={Plus} onClick={add}>
          {t("Add a provider")}
        </Button>
      }
    >
      {list.available === 0 && <Welcome choose={(part) => (chosen.value = part)} add={add} />}
      {list.available > 0 && welcomed && <Ready />}
      <Problems of={list.problems} />
      <Segments<Part>
        label={t("Models")}
        value={part}
        choose={(part) => (chosen.value = part)}
        choices={[
          ["providers", t("Providers")],
          ["oauth", "OAuth"],
          ["keys", t("API Keys")],
        ]}
      />
      {part === "oauth" && <SignIns list={list} refresh={refresh} />}
      {part === "keys" && <Keys list={list} refresh={refresh} />}
      {part === "providers" && (
        <List icon={Server} none={t("No providers of your own")}>
          {list.entries.map((was) => {
            const { baseUrl, api, models } = objectOf(was.value);
            const account = list.accounts.find(({ id }) => id === was.name);
            const count = listOf(models).length;
            const remove = (): Promise<unknown> => call("models.save", { was });
            const text =
              account?.stored && !account.builtIn
                ? t("The entry is removed from {path}, and its stored key with it.", { path: list.path })
                : t("The entry is removed from {path}.", { path: list.path });
            return (
              <Entry
                key={was.name}
                name={was.name}
                about={[baseUrl, api].filter(Boolean).map(textOf).join(" · ")}
                open={() => edit(was)}
                badges={
                  <>
                    {count > 0 && <Badge>{plural(count, "{n} model", "{n} models")}</Badge>}
                    {!account?.source && <Badge tone="warning">{account ? t("No key") : t("Not loaded")}</Badge>}
                  </>
                }
              >
                <Delete name={was.name} refresh={refresh} prepare={() => ({ text, remove })} />
              </Entry>
            );
          })}
        </List>
      )}
      <Path of={part === "providers" ? list.path : list.credentialsPath} />
    </Page>
  );
}
