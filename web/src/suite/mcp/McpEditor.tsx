import type { VNode } from "preact";
import { t } from "../../i18n";
import { Notice } from "../../kit/controls";
import { call } from "../../wire/client";
import type { settingsEdit, settingsMcp as wire } from "../../wire/types.gen";
import { at, objectOf, type Cell } from "../../settings/form/cells";
import type { Form } from "../../settings/form/drafts";
import { Card, Field, Fields, Row, Section, Segments } from "../../settings/form/fields";
import { Amount, Json, Lines, Prose, Secret, Select, Text, Toggle } from "../../settings/form/inputs";
import { Pairs } from "../../settings/form/Pairs";
import { discard, SaveBar } from "../../settings/form/SaveBar";
import { scopeName } from "../../settings/List";
import { Page, Path, Untrusted } from "../../settings/Page";

export interface ServerDraft extends settingsEdit.Entry {
  was?: wire.Source;
  path: string;
  transport: wire.Transport;
}

interface Props {
  form: Form<ServerDraft>;
  list: wire.List;
  refresh: () => Promise<unknown>;
  reopen: () => Promise<unknown>;
}

export function McpEditor({ form, list, refresh, reopen }: Props): VNode {
  const { was, name, path, transport, value = {} } = form.value;
  const server = form.cell("value");
  const files = was ? [was] : list.homes;
  const scopeOf = (wanted: string): string => files.find((file) => file.path === wanted)?.scope ?? "";
  const inProject = scopeOf(path) === "project";
  const save = (overwrite: boolean): Promise<unknown> =>
    call("mcp.save", {
      path,
      overwrite,
      was: was?.entry,
      entry: { name: name.trim(), value },
      transport,
    });
  const transports: [wire.Transport, string][] = [
    ["stdio", "stdio"],
    ["http", "http"],
  ];
  if (inProject || transport === "inherited") transports.push(["inherited", t("Inherited")]);

  return (
    <Page
      title={was?.entry.name ?? t("New server")}
      back={() => void discard(form)}
      bar={<SaveBar form={form} save={save} refresh={refresh} reopen={reopen} />}
    >
      {inProject && !list.trusted && <Untrusted />}
      {was === undefined && list.servers.some((other) => other.name === name.trim()) && (
        <Notice tone="warning">
          {t("There is a server “{name}” already. The two entries are merged, and a project's outranks your own.", {
            name: name.trim(),
          })}
        </Notice>
      )}
      <Fields>
        <Field label={t("Name")}>
          <Prose of={form.cell("name")} placeholder="github" />
        </Field>
        <fieldset disabled={was !== undefined}>
          <Field label={t("Scope")}>
            <Select
              of={form.cell("path")}
              choices={files.map((file) => file.path)}
              name={(path) => scopeName(scopeOf(path))}
            />
          </Field>
        </fieldset>
        <Field whole label={t("Description")}>
          <Text of={at(server, "description")} />
        </Field>
      </Fields>
      <Section
        title={t("Transport")}
        action={
          <Segments label={t("Transport")} value={transport} choices={transports} choose={form.cell("transport").set} />
        }
      >
        {transport === "stdio" && <Stdio of={server} />}
        {transport === "http" && <Http of={server} inProject={inProject} />}
        {transport === "inherited" && (
          <p class="settings-help">{t("This entry only adjusts the server of the same name in another file.")}</p>
        )}
      </Section>
      <Use of={server} exposures={list.exposures} inherits={transport === "inherited"} />
      <Path of={path} />
    </Page>
  );
}

function Stdio({ of }: { of: Cell }): VNode {
  return (
    <Fields>
      <Field label={t("Command")}>
        <Text of={at(of, "command")} code placeholder="npx" />
      </Field>
      <Field label={t("Working directory")}>
        <Text of={at(of, "cwd")} code />
      </Field>
      <Field whole label={t("Arguments")} help={t("One on each line.")}>
        <Lines of={at(of, "args")} />
      </Field>
      <Pairs
        of={at(of, "env")}
        label={t("Environment")}
        help={t("A value may be $NAME or !command.")}
        control={(props) => <Secret {...props} />}
      />
    </Fields>
  );
}

function Http({ of, inProject }: { of: Cell; inProject: boolean }): VNode {
  const provider = at(of, "auth", "provider");
  return (
    <Fields>
      <Field whole label="URL">
        <Text of={at(of, "url")} code placeholder="https://example.com/mcp" />
      </Field>
      <Pairs
        of={at(of, "headers")}
        label={t("Headers")}
        help={t("A value may be $NAME or !command.")}
        control={(props) => <Secret {...props} />}
      />
      <Field whole label="OAuth" help={t("Only for a server that needs a registered client.")}>
        <Json of={at(of, "oauth")} placeholder='{ "clientId": "…", "scope": "…" }' />
      </Field>
      {(!inProject || provider.value !== undefined) && (
        <Field
          whole
          label={t("Credential of a provider")}
          help={t("The ID of a model provider, whose key or sign-in is sent to this server.")}
        >
          <Text of={provider} />
        </Field>
      )}
    </Fields>
  );
}

function Use({ of, exposures, inherits }: { of: Cell; exposures: string[]; inherits: boolean }): VNode {
  // The other dialect has words of its own for these two, which would outrank Pi's.
  const { disabled, requestTimeoutMs, ...rest } = objectOf(of.value);
  const enabled = {
    value: disabled === undefined ? rest.enabled : !disabled && rest.enabled !== false,
    set: (on: unknown) => at({ ...of, value: { ...rest, requestTimeoutMs } }, "enabled").set(on),
  };
  const timeout = {
    value: typeof requestTimeoutMs === "number" ? requestTimeoutMs / 1000 : rest.timeout,
    set: (seconds: unknown) => at({ ...of, value: { ...rest, disabled } }, "timeout").set(seconds),
  };
  return (
    <Card>
      <Row label={t("Enabled")}>
        {inherits ? (
          <Select of={enabled} choices={[true, false]} placeholder={t("Inherited")} />
        ) : (
          <Toggle of={enabled} fallback />
        )}
      </Row>
      {!inherits && (
        <Row label={t("Timeout")} help={t("Seconds for which a request may go without an answer.")}>
          <Amount of={timeout} fraction min={0.001} placeholder="60" />
        </Row>
      )}
      <Row
        label={t("Exposure")}
        help={t(
          "With direct the model always sees the tools, with hidden never, and with the others it searches for them.",
        )}
      >
        <Select of={at(of, "exposure")} choices={exposures} placeholder={t("Default")} />
      </Row>
      <div class="settings-row whole">
        <Pairs
          of={at(of, "toolExposure")}
          label={t("Exposure of single tools")}
          help={t("In a name, * stands for any text.")}
          blank="direct"
          control={(props) => <Select {...props} choices={exposures} />}
        />
      </div>
    </Card>
  );
}
