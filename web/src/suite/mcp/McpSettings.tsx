import { Plug, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { Button, Notice, Switch } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { call } from "../../wire/client";
import type { settingsMcp as wire } from "../../wire/types.gen";
import { objectOf, textOf } from "../../settings/form/cells";
import { editorForm } from "../../settings/form/drafts";
import { Delete, Entry, List, ScopeBadge, scopeName, UntrustedBadge } from "../../settings/List";
import { FileText, Loaded, Page, Path, Problems, Untrusted, type Refresh } from "../../settings/Page";
import { McpEditor, type ServerDraft } from "./McpEditor";

export function McpSettings(): VNode {
  return (
    <Loaded load={() => call("mcp.list", {})}>{(list, refresh) => <Servers list={list} refresh={refresh} />}</Loaded>
  );
}

const fileName = (path: string): string => /(\.[^\\/]+[\\/])?(mcp[\\/])?mcp\.json$|[^\\/]*$/.exec(path)?.[0] ?? path;

function Servers({ list, refresh }: { list: wire.List; refresh: Refresh<wire.List> }): VNode {
  const { form, open } = editorForm<ServerDraft>("mcp/editor");
  const edit = (source?: wire.Source): void =>
    open(source && { was: source, path: source.path, transport: source.transport, ...source.entry });
  const add = (): void => open({ name: "", value: {}, transport: "stdio", path: list.homes[0]?.path ?? "" });

  if (form) {
    const { was } = form.value;
    if (was?.scope === "external") {
      return (
        <Page key="viewer" title={was.entry.name} back={form.drop}>
          <Notice>{t("This file is read-only here.")}</Notice>
          <Path of={was.path} />
          <FileText text={JSON.stringify(was.entry.value, null, 2)} />
        </Page>
      );
    }
    const reopen = async (): Promise<void> => {
      const server = (await refresh()).servers.find(({ name }) => name === was?.entry.name);
      edit(server?.sources.find(({ path }) => path === was?.path));
    };
    return <McpEditor form={form} list={list} refresh={refresh} reopen={reopen} />;
  }

  const isUntrusted = ({ sources }: wire.Server): boolean =>
    !list.trusted && sources.some(({ scope }) => scope === "project");
  return (
    <Page
      key="list"
      title={t("MCP Servers")}
      intro={t("Servers that give the model more tools.")}
      action={
        <Button icon={Plus} onClick={add}>
          {t("Add a server")}
        </Button>
      }
    >
      <Problems of={list.problems} />
      {list.servers.some(isUntrusted) && <Untrusted />}
      <List icon={Plug} none={t("No servers yet")}>
        {list.servers.map((server) => {
          const { name, sources, address, disabled } = server;
          const top = sources.at(-1);
          // To delete a server is to delete what defines it. The switches above that go with it.
          const own = sources.filter(({ scope }) => scope !== "external");
          const doomed = own.findLast(({ transport }) => transport !== "inherited") ?? own.at(-1);
          const description = server.description || textOf(objectOf(top?.entry.value).description);
          return (
            <Entry
              key={name}
              name={name}
              about={[address, description].filter(Boolean).join(" · ")}
              open={() => edit(top)}
              badges={
                <>
                  {sources.map(({ path, scope }) => (
                    <ScopeBadge key={path} scope={scope} />
                  ))}
                  {isUntrusted(server) && <UntrustedBadge />}
                </>
              }
            >
              {sources.slice(0, -1).map((source) => (
                <Button key={source.path} kind="quiet" title={source.path} onClick={() => edit(source)}>
                  {t("Open: {file}", { file: source.scope === "user" ? scopeName("user") : fileName(source.path) })}
                </Button>
              ))}
              {address && (
                <Switch
                  aria-label={t("Use {name}", { name })}
                  checked={!disabled}
                  onChange={(on) => attempt(call("mcp.switch", { name, on }).then(refresh))}
                />
              )}
              {doomed && (
                <Delete
                  name={name}
                  refresh={refresh}
                  prepare={() => ({
                    text: t("The entry is removed from {path}.", { path: doomed.path }),
                    remove: () => call("mcp.save", { path: doomed.path, was: doomed.entry }),
                  })}
                />
              )}
            </Entry>
          );
        })}
      </List>
    </Page>
  );
}
