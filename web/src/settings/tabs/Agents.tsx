import { Bot, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { fromGo, t } from "../../i18n";
import { sentence } from "../../i18n/format";
import { Badge, Button, Notice } from "../../kit/controls";
import { useLoad } from "../../kit/hooks";
import { call } from "../../wire/client";
import type { resources, resourcesAgentstore as wire } from "../../wire/types.gen";
import { listOf } from "../form/cells";
import { editorForm, type Form } from "../form/drafts";
import { Card, Field, Fields, Row } from "../form/fields";
import { Amount, Prose, Select, Text, Toggle } from "../form/inputs";
import { discard, SaveBar } from "../form/SaveBar";
import { levels } from "../levels";
import { Delete, Entry, List, Namesakes, ScopeBadge, scopeName, UntrustedBadge } from "../List";
import { Loaded, Page, Path, Problems, Untrusted, type Refresh } from "../Page";

const isOwn = ({ scope }: resources.Agent): boolean => scope === "user" || scope === "project";

export function Agents(): VNode {
  return (
    <Loaded load={() => call("agents.list", {})}>
      {(roster, refresh) => <Roster roster={roster} refresh={refresh} />}
    </Loaded>
  );
}

function Roster({ roster, refresh }: { roster: wire.Roster; refresh: Refresh<wire.Roster> }): VNode {
  const { form, open } = editorForm<wire.Change>("agents/editor");
  const edit = (was?: resources.Agent): void => open(was && { was, agent: was });
  if (form) {
    const { was, agent } = form.value;
    if (was && !isOwn(was)) {
      const copy = (): void => open({ agent: { ...was, scope: "user", path: undefined } });
      return (
        <Page title={was.name} back={form.drop} action={<Button onClick={copy}>{t("Make my own copy")}</Button>}>
          <Notice>{t("This one is read-only. A copy of the same name takes its place.")}</Notice>
          <fieldset class="settings-section" disabled>
            <AgentFields form={form} />
          </fieldset>
          {was.path && <Path of={was.path} />}
        </Page>
      );
    }
    const reopen = async (): Promise<void> =>
      edit((await refresh()).entries.find((entry) => !entry.problem && entry.agent.path === was?.path)?.agent);
    const save = (overwrite: boolean): Promise<unknown> =>
      call("agents.save", { was, agent: { ...agent, name: agent.name.trim() }, overwrite });
    const place = was?.scope === agent.scope ? was.path : roster.places.find(({ scope }) => scope === agent.scope)?.dir;
    const name = agent.name.trim();
    const namesakes = roster.entries.filter(
      (other) => other.agent.name.toLowerCase() === name.toLowerCase() && (!was || other.agent.path !== was.path),
    );
    return (
      <Page
        key="editor"
        title={was?.name ?? t("New agent")}
        back={() => void discard(form)}
        bar={<SaveBar form={form} save={save} refresh={refresh} reopen={reopen} />}
      >
        {agent.scope === "project" && !roster.trusted && <Untrusted />}
        <Namesakes name={name} scopes={namesakes.map((other) => other.agent.scope)} />
        <AgentFields form={form} />
        {place && <Path of={place} />}
      </Page>
    );
  }
  return (
    <Page
      key="list"
      title={t("Agents")}
      intro={t("The kinds of subagent to which the model can hand work.")}
      action={
        <Button icon={Plus} onClick={() => open({ agent: { name: "", description: "", scope: "user" } })}>
          {t("New agent")}
        </Button>
      }
    >
      <Problems of={roster.problems} />
      {!roster.trusted && roster.entries.some(({ agent }) => agent.scope === "project") && <Untrusted />}
      <List icon={Bot} none={t("Nothing matches")}>
        {roster.entries.map(({ agent, shadowedBy, problem }) => (
          <Entry
            key={agent.path ?? agent.name}
            name={agent.name}
            about={problem ? agent.path : agent.scope === "builtin" ? fromGo(agent.description) : agent.description}
            problem={problem && sentence(problem)}
            open={problem ? undefined : () => edit(agent)}
            badges={
              <>
                <ScopeBadge scope={agent.scope} />
                {agent.model && <Badge>{agent.model}</Badge>}
                {shadowedBy && <Badge tone="warning">{t("Overridden")}</Badge>}
                {agent.scope === "project" && !roster.trusted && <UntrustedBadge />}
              </>
            }
          >
            {isOwn(agent) && (
              <Delete
                name={agent.name}
                refresh={refresh}
                prepare={() => ({
                  text: t("{path} is deleted.", { path: agent.path ?? "" }),
                  remove: () => call("agents.delete", { agent, was: agent }),
                })}
              />
            )}
          </Entry>
        ))}
      </List>
    </Page>
  );
}

function AgentFields({ form }: { form: Form<wire.Change> }): VNode {
  const models = useLoad((abort) => call("models.names", {}, abort), []).value;
  const tools = form.cell("agent", "tools");
  const inherits = { value: tools.value === undefined, set: (on: unknown) => tools.set(on ? undefined : []) };
  return (
    <>
      <Fields>
        <Field label={t("Name")}>
          <Prose of={form.cell("agent", "name")} placeholder="reviewer" />
        </Field>
        <Field label={t("Scope")}>
          <Select of={form.cell("agent", "scope")} choices={["user", "project"]} name={scopeName} />
        </Field>
        <Field whole label={t("Description")} help={t("The model decides by this when to use it.")}>
          <Prose of={form.cell("agent", "description")} rows={1} />
        </Field>
        <Field label={t("Model")}>
          <Text of={form.cell("agent", "model")} placeholder={t("The parent's")} suggestions={models} />
        </Field>
        <Field label={t("Thinking level")}>
          <Select of={form.cell("agent", "thinking")} choices={levels} placeholder={t("The parent's")} />
        </Field>
        <Field whole label={t("Instructions")}>
          <Text of={form.cell("agent", "body")} rows={7} code />
        </Field>
      </Fields>
      <Card>
        <Row label={t("All of the parent's tools")}>
          <Toggle of={inherits} />
        </Row>
        {!inherits.value && (
          <Row whole label={t("Tools")} help={t("Names, separated by commas.")}>
            <Text
              of={tools}
              code
              format={(names) => listOf(names).join(", ")}
              parse={(typed) => typed.match(/[^\s,，]+/g) ?? []}
            />
          </Row>
        )}
        <Row label={t("Replace the system prompt")} help={t("Otherwise the instructions follow it.")}>
          <Toggle of={form.cell("agent", "replaces")} fallback={false} />
        </Row>
        <Row label={t("Hide from the model")} help={t("It is used only when you ask for it by name.")}>
          <Toggle of={form.cell("agent", "hidden")} fallback={false} />
        </Row>
        <Row label={t("Delegation depth")} help={t("Limits how many levels of subagents it may start.")}>
          <Amount of={form.cell("agent", "maxDelegationDepth")} max={100} placeholder={t("Default")} />
        </Row>
      </Card>
    </>
  );
}
