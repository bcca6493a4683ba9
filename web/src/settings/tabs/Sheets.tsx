import { GraduationCap, Plus, SquareSlash, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { sentence } from "../../i18n/format";
import { Badge, Button, Notice } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { call } from "../../wire/client";
import type { resources, settingsEdit, settingsLibrary as wire } from "../../wire/types.gen";
import { editorForm, type Form } from "../form/drafts";
import { Card, Field, Fields, Row } from "../form/fields";
import { Prose, Select, Toggle } from "../form/inputs";
import { discard, SaveBar } from "../form/SaveBar";
import { Delete, Entry, List, Namesakes, ScopeBadge, scopeName, UntrustedBadge } from "../List";
import { FileText, Loaded, Page, Path, Problems, Untrusted, type Refresh } from "../Page";

/** What differs between skills and prompt templates. */
interface Look {
  kind: wire.Kind;
  icon: LucideIcon;
  title: string;
  intro: string;
  create: string;
  none: string;
}

interface Draft {
  opened?: wire.Opened;
  name: string;
  scope: settingsEdit.Scope;
  sheet: resources.Sheet;
}

export function Skills(): VNode {
  return tab({
    kind: "skills",
    icon: GraduationCap,
    title: t("Skills"),
    intro: t("Instructions that the model reads when a task calls for them."),
    create: t("New skill"),
    none: t("No skills yet"),
  });
}

export function Templates(): VNode {
  return tab({
    kind: "prompts",
    icon: SquareSlash,
    title: t("Prompt Templates"),
    intro: t("Prompts that you send by typing a slash and their name."),
    create: t("New template"),
    none: t("No templates yet"),
  });
}

function tab(look: Look): VNode {
  return (
    <Loaded load={() => call("sheets.list", { kind: look.kind })}>
      {(listing, refresh) => <Listing look={look} listing={listing} refresh={refresh} />}
    </Loaded>
  );
}

function Listing({
  look,
  listing,
  refresh,
}: {
  look: Look;
  listing: wire.Listing;
  refresh: Refresh<wire.Listing>;
}): VNode {
  const { kind } = look;
  const { form, open } = editorForm<Draft>(`${kind}/editor`);
  const edit = async (path: string): Promise<void> => {
    const opened = await call("sheets.open", { kind, path });
    open({ opened, name: opened.name, scope: opened.scope, sheet: opened.sheet });
  };
  const create = (): void =>
    open({ name: "", scope: "user", sheet: { name: "", description: "", argumentHint: "", manual: false, body: "" } });

  if (form) {
    const { opened, name, scope, sheet } = form.value;
    if (opened && !opened.editable) {
      return (
        <Page key="viewer" title={opened.name} back={form.drop}>
          {opened.problem ? <Problems of={[opened.problem]} /> : <Notice>{t("This file is read-only here.")}</Notice>}
          <Path of={opened.path} />
          <FileText text={opened.text} />
        </Page>
      );
    }
    const save = (overwrite: boolean): Promise<unknown> =>
      call("sheets.save", {
        kind,
        path: opened?.path,
        was: opened?.text ?? "",
        name: name.trim(),
        scope,
        sheet,
        overwrite,
      });
    const reopen = async (): Promise<void> => {
      const still = (await refresh()).items.find(({ path }) => path === opened?.path);
      if (still) await edit(still.path);
      else form.drop();
    };
    const namesakes = listing.items.filter((other) => other.name === name.trim() && other.path !== opened?.path);
    return (
      <Page
        key="editor"
        title={opened?.name ?? look.create}
        back={() => void discard(form)}
        bar={<SaveBar form={form} save={save} refresh={refresh} reopen={reopen} />}
      >
        {scope === "project" && !listing.trusted && <Untrusted />}
        <Namesakes name={name.trim()} scopes={namesakes.map((other) => other.scope)} />
        <SheetFields kind={kind} form={form} />
        <Path of={opened?.path ?? listing.dirs[scope] ?? ""} />
      </Page>
    );
  }
  return (
    <Page
      key="list"
      title={look.title}
      intro={look.intro}
      action={
        <Button icon={Plus} onClick={create}>
          {look.create}
        </Button>
      }
    >
      {listing.items.some(({ untrusted }) => untrusted) && <Untrusted />}
      <List icon={look.icon} none={look.none}>
        {listing.items.map(({ path, name, scope, description, problem, ...item }) => (
          <Entry
            key={path}
            name={name}
            about={description}
            problem={problem && sentence(problem)}
            open={() => attempt(edit(path))}
            badges={
              <>
                <ScopeBadge scope={scope} />
                {item.shadowed && <Badge tone="warning">{t("Overridden")}</Badge>}
                {item.excluded && <Badge tone="warning">{t("Excluded by the settings")}</Badge>}
                {item.untrusted && <UntrustedBadge />}
              </>
            }
          >
            {(scope === "user" || scope === "project") && (
              <Delete
                name={name}
                refresh={refresh}
                prepare={async () => {
                  const opened = await call("sheets.open", { kind, path });
                  const change = { kind, path, name, scope, was: opened.text, sheet: opened.sheet };
                  return { text: deletionOf(opened), remove: () => call("sheets.delete", change) };
                }}
              />
            )}
          </Entry>
        ))}
      </List>
    </Page>
  );
}

function deletionOf({ path, others, linked }: wire.Opened): string {
  if (linked) return t("The link to its folder is removed. The folder itself stays.");
  if (others.length === 0) return t("{path} is deleted.", { path });
  const names = others.slice(0, 8).join(", ") + (others.length > 8 ? ", …" : "");
  return t("{path} is deleted. The rest of its folder stays: {names}", { path, names });
}

function SheetFields({ kind, form }: { kind: wire.Kind; form: Form<Draft> }): VNode {
  const skill = kind === "skills";
  const command = `/${skill ? "skill:" : ""}${form.value.name.trim() || "…"}`;
  return (
    <>
      <Fields>
        <Field label={t("Name")} help={t("Its command is {command}", { command })}>
          <Prose of={form.cell("name")} placeholder={skill ? "release-notes" : "review"} />
        </Field>
        <fieldset disabled={form.value.opened !== undefined}>
          <Field label={t("Scope")}>
            <Select of={form.cell("scope")} choices={["user", "project"]} name={scopeName} />
          </Field>
        </fieldset>
        <Field
          whole={skill}
          label={t("Description")}
          help={skill ? t("The model decides by this when to use it.") : undefined}
        >
          <Prose of={form.cell("sheet", "description")} rows={skill ? 2 : 1} />
        </Field>
        {!skill && (
          <Field label={t("Argument hint")}>
            <Prose of={form.cell("sheet", "argumentHint")} placeholder="<file> [focus]" />
          </Field>
        )}
        <Field
          whole
          label={skill ? t("Instructions") : t("Template")}
          help={skill ? undefined : t("$1 and $2 stand for arguments, and $ARGUMENTS for all of them.")}
        >
          <Prose of={form.cell("sheet", "body")} rows={12} code />
        </Field>
      </Fields>
      {skill && (
        <Card>
          <Row label={t("Hide from the model")} help={t("It is used only when you ask for it by name.")}>
            <Toggle of={form.cell("sheet", "manual")} />
          </Row>
        </Card>
      )}
    </>
  );
}
